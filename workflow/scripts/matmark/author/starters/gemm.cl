// C = A·B with one work-item per element of C. A is m×k, B is k×n and C is m×n, all row-major.
// matmark defines T (the element type), T_SUM (the type to sum in), BLOCK_X, BLOCK_Y and the params.
__kernel void gemm(int m, int n, int k, __global const T* a, __global const T* b, __global T* c) {
    const int column = get_global_id(0);
    const int row = get_global_id(1);
    if (row >= m || column >= n) return;

    T_SUM sum = 0;
    for (int depth = 0; depth < k; depth++) sum += (T_SUM)a[row * k + depth] * (T_SUM)b[depth * n + column];
    c[row * n + column] = sum;
}
