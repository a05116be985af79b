// Short ways to write the zoo's kernels.
#pragma once
#pragma GCC optimize("O1")  // their speed is of no interest, and -O3 takes seconds for each dtype
#include <stdint.h>
#include <string.h>

#define PRODUCT(In, Out) int m, int n, int k, const In *a, const In *b, Out *c
#define EACH(i, count) for (int i = 0; i < (count); i++)
#define STEP(i, count, step) for (int i = 0; i < (count); i += step)
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define A(i, p) a[(i) * k + (p)]
#define B(p, j) b[(p) * n + (j)]
#define C(i, j) c[(i) * n + (j)]
#define CLEAR_C memset(c, 0, sizeof *c * m * n)

static inline float dot(const float* row, const float* column, int stride, int count) {
    float sum = 0;
    EACH(p, count) sum += row[p] * column[p * stride];
    return sum;
}

typedef union { float value; uint32_t bits; } Word;
static inline uint32_t bits_of(float value) { return (Word){.value = value}.bits; }
static inline float float_of(uint32_t bits) { return (Word){.bits = bits}.value; }
