// cooperative_half.comp in the direct frame.
#version 450
#include "direct.glsl"

Sum sums[DOWN][ACROSS];

void start_slab() {}

void multiply_row(uint i) {
    EACH(j, ACROSS) sums[i][j] = coopMatMulAdd(from_a(i, 0), from_b(j, 0), sums[i][j]);
}

void end_slab() {}

Sum total(uint i, uint j) { return sums[i][j]; }

float finish(uint row, uint column, uint total_bits) { return uintBitsToFloat(total_bits); }

void main() {
    uvec2 tile;
    if (!find_tile(tile)) return;
    EACH(i, DOWN) EACH(j, ACROSS) sums[i][j] = Sum(0.0);
    compute_tile(tile);
}
