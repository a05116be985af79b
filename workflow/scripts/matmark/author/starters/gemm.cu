// C = A·B with one thread per element of C. A is m×k, B is k×n and C is m×n, all row-major.
// matmark defines T (the element type), T_SUM (the type to sum in), BLOCK_X, BLOCK_Y and the params.
extern "C" __global__ void gemm(int m, int n, int k, const T* a, const T* b, T* c) {
    const int column = blockIdx.x * BLOCK_X + threadIdx.x;
    const int row = blockIdx.y * BLOCK_Y + threadIdx.y;
    if (row >= m || column >= n) return;

    T_SUM sum = 0;
    for (int depth = 0; depth < k; depth++) sum += (T_SUM)a[row * k + depth] * (T_SUM)b[depth * n + column];
    c[row * n + column] = sum;
}
