// The sums of a split product in either frame: whether a tile has any, and their way back to scale.
#pragma once
#include "split_range.glsl"

layout(binding = 3) restrict readonly buffer Verdicts { uint splits_well[]; };
layout(binding = 4) restrict readonly buffer Rows { Range rows[]; };
layout(binding = 5) restrict readonly buffer Columns { Range columns[]; };

const uint HIGH = 0, LOW = 1;
Sum sums[DOWN][ACROSS];

Sum total(uint i, uint j) { return sums[i][j]; }

float finish(uint row, uint column, uint total_bits) {
    const int exponent = exponent_of(rows[row].largest_bits) + exponent_of(columns[column].largest_bits);
    precise float unscaled = uintBitsToFloat(total_bits) * power_of_two(exponent);
    return unscaled;
}

void main() {
    uvec2 tile;
    if (!find_tile(tile) || splits_well[tile.x * ceil_div(n, BN) + tile.y] == 0) return;
    EACH(i, DOWN) EACH(j, ACROSS) sums[i][j] = Sum(0.0);
    compute_tile(tile);
}
