// cooperative_split.comp in the direct frame. The low halves are not scaled, so all three products go
// into one sum, and the matrix units run through a whole slab without waiting for an ordinary addition.
#version 450
#include "direct.glsl"
#include "split_sums.glsl"

Sum slab_sums[DOWN][ACROSS];

void start_slab() { EACH(i, DOWN) EACH(j, ACROSS) slab_sums[i][j] = Sum(0.0); }

void multiply_row(uint i) {
    EACH(j, ACROSS) slab_sums[i][j] = coopMatMulAdd(from_a(i, HIGH), from_b(j, LOW), slab_sums[i][j]);
    EACH(j, ACROSS) slab_sums[i][j] = coopMatMulAdd(from_a(i, LOW), from_b(j, HIGH), slab_sums[i][j]);
    EACH(j, ACROSS) slab_sums[i][j] = coopMatMulAdd(from_a(i, HIGH), from_b(j, HIGH), slab_sums[i][j]);
}

void end_slab() { EACH(i, DOWN) EACH(j, ACROSS) sums[i][j] = sums[i][j] + slab_sums[i][j]; }
