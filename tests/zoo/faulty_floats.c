// Faulty products of floats. kernels.yaml says what is wrong with each.
#include <math.h>
#include <stdlib.h>
#include "zoo.h"

void drops_k_tail(PRODUCT(float, float)) {
    EACH(i, m) EACH(j, n) {
        float sum = 0;
        for (int p = 0; p + 4 <= k; p += 4) EACH(q, 4) sum += A(i, p + q) * B(p + q, j);
        C(i, j) = sum;
    }
}

void drops_edge_tiles(PRODUCT(float, float)) {
    EACH(down, m / 4) EACH(across, n / 4) EACH(i, 4) EACH(j, 4)
        C(4 * down + i, 4 * across + j) = dot(&A(4 * down + i, 0), &B(0, 4 * across + j), n, k);
}

void drops_last_rows(PRODUCT(float, float)) {
#pragma omp parallel for
    EACH(part, 8) EACH(i, m / 8) EACH(j, n) C(part * (m / 8) + i, j) = dot(&A(part * (m / 8) + i, 0), &B(0, j), n, k);
}

void never_clears_c(PRODUCT(float, float)) { EACH(i, m) EACH(p, k) EACH(j, n) C(i, j) += A(i, p) * B(p, j); }

void wrong_leading_dimension(PRODUCT(float, float)) { EACH(i, m) EACH(j, n) C(i, j) = dot(&A(i, 0), b + j, k, k); }

void stores_whole_vectors(PRODUCT(float, float)) {
    EACH(i, m) STEP(j, n, 8) {
        float sums[8] = {0};
        EACH(lane, MIN(8, n - j)) sums[lane] = dot(&A(i, 0), &B(0, j + lane), n, k);
        memcpy(&C(i, j), sums, sizeof sums);
    }
}

static float to_tf32(float x) { return float_of((bits_of(x) + 0x1000) & ~0x1FFFu); }

void rounds_to_tf32(PRODUCT(float, float)) {
    CLEAR_C;
    EACH(i, m) EACH(p, k) EACH(j, n) C(i, j) += to_tf32(A(i, p)) * to_tf32(B(p, j));
}

void sums_doubles_in_float(PRODUCT(double, double)) {
    EACH(i, m) EACH(j, n) {
        float sum = 0;
        EACH(p, k) sum += A(i, p) * B(p, j);
        C(i, j) = sum;
    }
}

static float of_half(uint16_t x) {
    const uint32_t sign = (uint32_t)(x >> 15) << 31, rest = x & 0x7FFF;
    return float_of(sign | (rest < 0x400 ? 0 : (rest << 13) + (rest < 0x7C00 ? 112u << 23 : 224u << 23)));
}

void drops_subnormal_halves(PRODUCT(uint16_t, float)) {
    CLEAR_C;
    EACH(i, m) EACH(p, k) EACH(j, n) C(i, j) += of_half(A(i, p)) * of_half(B(p, j));
}

void returns_bfloat16(PRODUCT(uint16_t, float)) {
    CLEAR_C;
    EACH(i, m) EACH(p, k) EACH(j, n) C(i, j) += float_of((uint32_t)A(i, p) << 16) * float_of((uint32_t)B(p, j) << 16);
    EACH(i, m * n) c[i] = float_of((bits_of(c[i]) + 0x8000) & ~0xFFFFu);
}

void beta_in_every_block(PRODUCT(float, float), float alpha, float beta) {
    STEP(p, k, 256) EACH(i, m) EACH(j, n)
        C(i, j) = alpha * dot(&A(i, p), &B(p, j), n, MIN(256, k - p)) + (beta ? beta * C(i, j) : 0);
}

void no_alpha_at_the_edge(PRODUCT(float, float), float alpha, float beta) {
    EACH(i, m) EACH(j, n)
        C(i, j) = (j < n / 16 * 16 ? alpha : 1) * dot(&A(i, 0), &B(0, j), n, k) + (beta ? beta * C(i, j) : 0);
}

void reads_c_at_beta_0(PRODUCT(float, float), float alpha, float beta) {
    EACH(i, m) EACH(j, n) C(i, j) = alpha * dot(&A(i, 0), &B(0, j), n, k) + beta * C(i, j);
}

void pads_only_a(PRODUCT(float, float)) {
    float row[16], column[16] = {0};
    CLEAR_C;
    EACH(i, m) EACH(j, n) STEP(p, k, 16) {
        EACH(q, 16) row[q] = p + q < k ? A(i, p + q) : 0;
        EACH(q, MIN(16, k - p)) column[q] = B(p + q, j);
        C(i, j) += dot(row, column, 1, 16);
    }
}

void packs_b_once(PRODUCT(float, float)) {
    static float* packed;
    static const float* source;
    static int packed_n, packed_k;
    if (b != source || n != packed_n || k != packed_k) {
        packed = realloc(packed, sizeof(float) * n * k);
        EACH(j, n) EACH(p, k) packed[j * k + p] = B(p, j);
        source = b, packed_n = n, packed_k = k;
    }
    EACH(i, m) EACH(j, n) C(i, j) = dot(&A(i, 0), packed + j * k, 1, k);
}

void splits_k_without_atomics(PRODUCT(float, float)) {
    CLEAR_C;
#pragma omp parallel for num_threads(4)
    EACH(p, k) EACH(i, m) EACH(j, n) C(i, j) += A(i, p) * B(p, j);
}

void column_of_fixed_length(PRODUCT(float, float)) {
    float column[1024];
    EACH(j, n) {
        EACH(p, k) column[p] = B(p, j);
        EACH(i, m) C(i, j) = dot(&A(i, 0), column, 1, k);
    }
}

void loads_one_ahead(PRODUCT(float, float)) {
    EACH(i, m) EACH(j, n) {
        float sum = 0, next = B(0, j);
        EACH(p, k) {
            const float now = next;
            next = *(const volatile float*)&B(p + 1, j);
            sum += A(i, p) * now;
        }
        C(i, j) = sum;
    }
}

void wrong_batch_stride(PRODUCT(float, float), int batch) {
    EACH(at, batch) EACH(i, m) EACH(j, n) C(at * m + i, j) = dot(&A(at * m + i, 0), b + at * m * k + j, n, k);
}
