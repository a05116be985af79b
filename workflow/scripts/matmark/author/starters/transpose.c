// B = Aᵀ, with the rows shared among OpenMP's threads. A is m×n and B is n×m, both row-major.
// matmark defines T (the element type) and the params.
void transpose(int m, int n, const T* a, T* b) {
#pragma omp parallel for
    for (int row = 0; row < m; row++)
        for (int column = 0; column < n; column++) b[column * m + row] = a[row * n + column];
}
