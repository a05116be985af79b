// C = A·B, with the rows shared among OpenMP's threads. A is m×k, B is k×n and C is m×n, all row-major.
// matmark defines T (the element type), T_SUM (the type to sum in) and the params.
void gemm(int m, int n, int k, const T* a, const T* b, T* c) {
#pragma omp parallel for
    for (int row = 0; row < m; row++)
        for (int column = 0; column < n; column++) {
            T_SUM sum = 0;
            for (int depth = 0; depth < k; depth++) sum += (T_SUM)a[row * k + depth] * (T_SUM)b[depth * n + column];
            c[row * n + column] = sum;
        }
}
