// B = Aᵀ with one work-item per element. A is m×n and B is n×m, both row-major.
// matmark defines T (the element type), BLOCK_X, BLOCK_Y and the params.
__kernel void transpose(int m, int n, __global const T* a, __global T* b) {
    const int column = get_global_id(0);
    const int row = get_global_id(1);
    if (row < m && column < n) b[column * m + row] = a[row * n + column];
}
