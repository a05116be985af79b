// Memory's peak for reading: each thread sums ROWS rows at once, since several streams keep more loads in flight.
#include <stddef.h>

void sum_rows(int m, int n, const unsigned* a, unsigned* b) {
#pragma omp parallel for
    for (int first = 0; first < m / ROWS; first++) {
        unsigned sums[ROWS] = {0};
        for (int column = 0; column < n; column++)
#pragma GCC unroll 16
            for (int i = 0; i < ROWS; i++) sums[i] += a[(size_t)(first + i * (m / ROWS)) * n + column];
        for (int i = 0; i < ROWS; i++) b[first + i * (m / ROWS)] = sums[i];
    }
}
