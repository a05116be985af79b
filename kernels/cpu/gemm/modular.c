// packed.c for a modulus p under 2^32, on the float64 multipliers, which are exact up to 2^53. With residues
// between -p/2 and p/2, and a = low + 2^16·high,
//
//   a·b = low·b + high·(2^16·b mod p)   modulo p.
//
// That is a float64 product of twice the depth, with terms of at most 2^46. The sums are reduced in their
// registers before they can reach 2^53. A modulus of up to 2^24 needs no halves: there LIMBS is 1.
#include <stdint.h>

typedef double Lane;
#include "registers.h"
// It takes MR and NR from the above.
#include "chunks.h"

enum { EXACT_TERMS = 126 };

typedef struct {
    double value, inverse;
} Modulus;

// The residue nearest to zero, of a number or a vector. Adding the constant rounds to a whole number.
#define NEAREST(x) ((x) + 0x1.8p52 - 0x1.8p52)
#define CENTRED(x, modulus) ((x) - NEAREST((x) * (modulus).inverse) * (modulus).value)

INLINE Modulus modulus_of(Product p) { return (Modulus){p.modulus, 1.0 / p.modulus}; }

INLINE double residue(T_SUM x, Product p) {
    const double whole = sizeof x > 4 && x >> 31 >> 1 ? x % p.modulus : (uint32_t)x;
    return CENTRED(whole, modulus_of(p));
}

// What the other factor's high half is multiplied by.
INLINE double shifted(double x, Modulus modulus) { return CENTRED(x * 0x1p16, modulus); }

INLINE double high_half(double x) { return NEAREST(x * 0x1p-16); }

INLINE double low_half(double x) { return x - high_half(x) * 0x1p16; }

INLINE void pack_chunk(Product p, Side side, int width, const T_SUM* restrict chunk, int start, int depths,
                       void* restrict sliver) {
    Lane *lows = (Lane*)sliver + start * width, *highs = lows + depths * width;
    for (int depth = 0; depth < CHUNK; depth++)
        for (int line = 0; line < width; line++) {
            const double x = residue(IN_CHUNK(line, depth), p);
            lows[depth * width + line] = side == OF_A && LIMBS == 2 ? low_half(x) : x;
            if (LIMBS == 2) highs[depth * width + line] = side == OF_A ? high_half(x) : shifted(x, modulus_of(p));
        }
}

__attribute__((noinline)) static void sum_residues(int count, const Lane* a, const Lane* b, const Modulus* modulus,
                                                   Lane tile[MR][NR]) {
    Vector sums[MR][VECTORS];
    EACH_VECTOR(row, v) sums[row][v] = (Vector){0};
    for (int done = 0; done < count; done += EXACT_TERMS) {
        add_products(sums, smaller(EXACT_TERMS, count - done), a + done * MR, b + done * NR, count * MR);
        __asm__ volatile("" ::: "memory");  // the modulus is read anew, since no register is free to keep it
        EACH_VECTOR(row, v) sums[row][v] = CENTRED(sums[row][v], *modulus);
    }
    EACH_VECTOR(row, v) ((Vector*)tile[row])[v] = sums[row][v];
}

static void multiply_slivers(const Product* p, int depths, const void* sliver_a, const void* sliver_b, T_SUM beta,
                             T_SUM* c, int rows, int columns) {
    const Product product = *p;
    const Modulus modulus = modulus_of(product);
    _Alignas(64) Lane tile[MR][NR];
    EACH_VECTOR(row, v) __builtin_prefetch(c + (size_t)row * product.n + v * LANES, 1);
    sum_residues(LIMBS * depths, sliver_a, sliver_b, &modulus, tile);

    const double alpha_low = residue(product.alpha, product), alpha_high = shifted(alpha_low, modulus);
    const double beta_low = residue(beta, product), beta_high = shifted(beta_low, modulus);
    for (int row = 0; row < rows; row++, c += product.n)
#pragma omp simd
        for (int column = 0; column < columns; column++) {
            const double sum = tile[row][column], old = beta == 0 ? 0 : residue(c[column], product);
            const double total = low_half(sum) * alpha_low + high_half(sum) * alpha_high +
                                 low_half(old) * beta_low + high_half(old) * beta_high;
            const double result = CENTRED(total, modulus);
            c[column] = (uint32_t)(result + (result < 0 ? modulus.value : 0));
        }
}
