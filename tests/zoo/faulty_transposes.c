// Faulty transposes. kernels.yaml says what is wrong with each.
#include "zoo.h"

void stages_doubles_as_floats(int m, int n, const double* a, double* b) {
    float tile[16][16];
    STEP(top, m, 16) STEP(left, n, 16) {
        EACH(i, MIN(16, m - top)) EACH(j, MIN(16, n - left)) tile[j][i] = a[(top + i) * n + left + j];
        EACH(j, MIN(16, n - left)) EACH(i, MIN(16, m - top)) b[(left + j) * m + top + i] = tile[j][i];
    }
}

void swaps_diagonal_tiles_twice(int m, int n, float* a) {
    STEP(top, n, 16) STEP(left, top + 1, 16) EACH(i, MIN(16, n - top)) EACH(j, MIN(16, n - left)) {
        float *x = a + (top + i) * n + left + j, *y = a + (left + j) * n + top + i, kept = *x;
        *x = *y, *y = kept;
    }
}

void wrong_output_stride(int m, int n, const float* a, float* b) { EACH(i, m) EACH(j, n) b[j * n + i] = a[i * n + j]; }
