// Faulty exact products. kernels.yaml says what is wrong with each.
#include "zoo.h"

void multiplies_in_double(PRODUCT(uint32_t, uint32_t)) {
    CLEAR_C;
    EACH(i, m) EACH(p, k) EACH(j, n) C(i, j) += (uint64_t)((double)A(i, p) * B(p, j));
}

void reduces_too_seldom(PRODUCT(uint32_t, uint32_t), uint32_t modulus) {
    EACH(i, m) EACH(j, n) {
        uint64_t sum = 0;
        STEP(p, k, 32) {
            EACH(q, MIN(32, k - p)) sum += (uint64_t)(A(i, p + q) % modulus) * (B(p + q, j) % modulus);
            sum %= modulus;
        }
        C(i, j) = sum;
    }
}

void leaves_the_modulus(PRODUCT(uint32_t, uint32_t), uint32_t modulus) {
    CLEAR_C;
    EACH(i, m) EACH(p, k) EACH(j, n) {
        C(i, j) += (uint64_t)A(i, p) * B(p, j) % modulus;
        if (C(i, j) > modulus) C(i, j) -= modulus;
    }
}

void overflows_before_reducing(PRODUCT(uint64_t, uint64_t), uint64_t modulus) {
    CLEAR_C;
    EACH(i, m) EACH(p, k) EACH(j, n) C(i, j) = (C(i, j) + A(i, p) * B(p, j) % modulus) % modulus;
}

void adds_pairs_in_16_bits(PRODUCT(int8_t, int32_t)) {
    CLEAR_C;
    EACH(i, m) STEP(p, k, 2) EACH(j, n)
        C(i, j) += (int16_t)(A(i, p) * B(p, j) + (p + 1 < k ? A(i, p + 1) * B(p + 1, j) : 0));
}
