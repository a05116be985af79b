// Products modulo 2^32 or 2^64 on 8-bit matrix units. The product of A's byte p and B's byte q survives the
// modulus only if p + q < PLANES: that leaves 10 products of 16, or 36 of 64. Each power of 256 has a sum of
// its own, so that every byte is loaded once.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#define Piece uint8_t
#include "cooperative.glsl"

Sum sums[DOWN][ACROSS][PLANES];

// The word that is made of four powers' sums.
Sum word_from(uint i, uint j, uint power) {
    return ((sums[i][j][power + 3] * 256u + sums[i][j][power + 2]) * 256u + sums[i][j][power + 1]) * 256u +
           sums[i][j][power];
}

#if PLANES == 4
void keep_sums_exact() {}

Sum total(uint i, uint j) { return word_from(i, j, 0); }

uint finish(uint row, uint column, uint total_bits) { return total_bits; }
#else
#include "upper_words.glsl"
#endif

void multiply_tiles(uint stage) {
    keep_sums_exact();
    EACH(depth, DEEP) {
        MatrixB from_b[ACROSS][PLANES];
        EACH(q, PLANES) EACH(j, ACROSS) from_b[j][q] = load_b(stage, j, q, depth);
        EACH(p, PLANES) EACH(i, DOWN) {
            const MatrixA from_a = load_a(stage, i, p, depth);
            EACH(q, PLANES) EACH(j, ACROSS) {
                const uint power = p + q;
                if (power < PLANES)
                    sums[i][j][power] = coopMatMulAdd(from_a, from_b[j][q], sums[i][j][power]);
            }
        }
    }
}

void main() {
    uvec2 tile;
    if (!find_tile(tile)) return;
    EACH(i, DOWN) EACH(j, ACROSS) EACH(power, PLANES) sums[i][j][power] = Sum(0u);
    compute_tile(tile);
}
