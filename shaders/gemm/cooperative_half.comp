// float16 products on the matrix units, summed there in float32.
#version 450
#define Piece float16_t
#include "cooperative.glsl"

Sum sums[DOWN][ACROSS];

void multiply_tiles(uint stage) {
    EACH(depth, DEEP) {
        MatrixB from_b[ACROSS];
        EACH(j, ACROSS) from_b[j] = load_b(stage, j, 0, depth);
        EACH(i, DOWN) {
            const MatrixA from_a = load_a(stage, i, 0, depth);
            EACH(j, ACROSS) sums[i][j] = coopMatMulAdd(from_a, from_b[j], sums[i][j]);
        }
    }
}

Sum total(uint i, uint j) { return sums[i][j]; }

float finish(uint row, uint column, uint total_bits) { return uintBitsToFloat(total_bits); }

void main() {
    uvec2 tile;
    if (!find_tile(tile)) return;
    EACH(i, DOWN) EACH(j, ACROSS) sums[i][j] = Sum(0.0);
    compute_tile(tile);
}
