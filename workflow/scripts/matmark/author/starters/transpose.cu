// B = Aᵀ with one thread per element. A is m×n and B is n×m, both row-major.
// matmark defines T (the element type), BLOCK_X, BLOCK_Y and the params.
extern "C" __global__ void transpose(int m, int n, const T* a, T* b) {
    const int column = blockIdx.x * BLOCK_X + threadIdx.x;
    const int row = blockIdx.y * BLOCK_Y + threadIdx.y;
    if (row < m && column < n) b[column * m + row] = a[row * n + column];
}
