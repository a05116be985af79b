// Right kernels that a checker could take for wrong ones. kernels.yaml says what is unusual about each.
#include <stdlib.h>
#include "zoo.h"

void compensated(PRODUCT(float, float)) {
    EACH(i, m) EACH(j, n) {
        float sum = 0, lost = 0;
        EACH(p, k) {
            const float term = A(i, p) * B(p, j) - lost, next = sum + term;
            lost = (next - sum) - term, sum = next;
        }
        C(i, j) = sum;
    }
}

void backwards_from_c(PRODUCT(float, float), float alpha, float beta) {
    EACH(i, m * n) c[i] = beta ? beta * c[i] : 0;
    EACH(i, m) for (int p = k - 1; p >= 0; p--) EACH(j, n) C(i, j) += alpha * A(i, p) * B(p, j);
}

void splits_k_with_atomics(PRODUCT(float, float)) {
    CLEAR_C;
#pragma omp parallel for schedule(dynamic)
    STEP(p, k, 32) EACH(i, m) EACH(j, n) {
        const float part = dot(&A(i, p), &B(p, j), n, MIN(32, k - p));
#pragma omp atomic
        C(i, j) += part;
    }
}

void keeps_its_buffer(PRODUCT(float, float), int batch) {
    static float* packed;
    static int room;
    if (n * k > room) packed = realloc(packed, sizeof(float) * (room = n * k));
    EACH(at, batch) {
        EACH(j, n) EACH(p, k) packed[j * k + p] = B(at * k + p, j);
        EACH(i, m) EACH(j, n) C(at * m + i, j) = dot(&A(at * m + i, 0), packed + j * k, 1, k);
    }
}

void whole_tiles_only(PRODUCT(double, double)) {
    STEP(i, m, 4) STEP(j, n, 8) {
        double sums[4][8] = {0};
        EACH(p, k) EACH(y, 4) EACH(x, 8) sums[y][x] += A(i + y, p) * B(p, j + x);
        EACH(y, 4) memcpy(&C(i + y, j), sums[y], sizeof sums[y]);
    }
}

static float cut_to_tf32(float x) { return float_of(bits_of(x) & ~0x1FFFu); }

void declares_tf32(PRODUCT(float, float)) {
    CLEAR_C;
    EACH(i, m) EACH(p, k) EACH(j, n) C(i, j) += cut_to_tf32(A(i, p)) * cut_to_tf32(B(p, j));
}

#define WINOGRAD(Number)                                                                              \
    EACH(i, m) EACH(j, n) {                                                                           \
        Number sum = k % 2 ? A(i, k - 1) * B(k - 1, j) : 0, of_row = 0, of_column = 0;                \
        STEP(p, k - 1, 2) {                                                                           \
            sum += (A(i, p) + B(p + 1, j)) * (A(i, p + 1) + B(p, j));                                 \
            of_row += A(i, p) * A(i, p + 1), of_column += B(p, j) * B(p + 1, j);                      \
        }                                                                                             \
        C(i, j) = sum - of_row - of_column;                                                           \
    }

void winograd_in_floats(PRODUCT(float, float)) { WINOGRAD(float) }

void winograd_in_integers(PRODUCT(uint64_t, uint64_t)) { WINOGRAD(uint64_t) }

void reduces_once(PRODUCT(uint32_t, uint32_t), uint32_t modulus) {
    EACH(i, m) EACH(j, n) {
        unsigned __int128 sum = 0;
        EACH(p, k) sum += (uint64_t)A(i, p) * B(p, j);
        C(i, j) = sum % modulus;
    }
}

void swaps_by_xor(int m, int n, uint64_t* a) {
    EACH(i, n) EACH(j, i) a[i * n + j] ^= a[j * n + i], a[j * n + i] ^= a[i * n + j], a[i * n + j] ^= a[j * n + i];
}
