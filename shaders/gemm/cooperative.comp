// Products modulo 2^32 on 8-bit matrix units. Of the sixteen products of A's byte p and B's byte q,
// only the ten with p + q < 4 survive the modulus. Each power of 256 has a sum of its own, so that
// every byte is loaded once.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#define Piece uint8_t
#include "cooperative.glsl"

Sum sums[DOWN][ACROSS][PLANES];

void multiply_tiles(uint stage) {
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

Sum total(uint i, uint j) {
    return ((sums[i][j][3] * 256u + sums[i][j][2]) * 256u + sums[i][j][1]) * 256u + sums[i][j][0];
}

uint finish(uint row, uint column, uint total_bits) { return total_bits; }

void main() {
    uvec2 tile;
    if (!find_tile(tile)) return;
    EACH(i, DOWN) EACH(j, ACROSS) EACH(power, PLANES) sums[i][j][power] = Sum(0u);
    compute_tile(tile);
}
