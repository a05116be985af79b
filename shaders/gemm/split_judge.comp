// Decides for each BM×BN tile of C whether the split operands give it float32's accuracy.
#version 450
#include "../grid.glsl"
#include "split_range.glsl"

layout(push_constant) uniform Sizes { uint m, n, k; };
layout(binding = 0) restrict readonly buffer Rows { Range rows[]; };
layout(binding = 1) restrict readonly buffer Columns { Range columns[]; };
layout(binding = 2) restrict writeonly buffer Verdicts { uint splits_well[]; };

// The worst of the tile's rows, and of its columns.
shared int smem_lowest[2], smem_highest[2];
shared uint smem_weakness[2], smem_has_small, smem_cannot_scale;

void gather(uint side, Range range) {
    atomicMin(smem_lowest[side], exponent_of(range.largest_bits));
    atomicMax(smem_highest[side], exponent_of(range.largest_bits));
    if (range.largest_bits != 0) atomicMax(smem_weakness[side], range.weakness);  // zeros are exact
    atomicOr(smem_has_small, range.has_small);
    atomicOr(smem_cannot_scale, uint(!can_scale(range.largest_bits)));
}

void main() {
    const uint item = gl_LocalInvocationIndex, across = ceil_div(n, BN);
    const uint top = group_number() / across * BM, left = group_number() % across * BN;
    if (top >= m) return;

    if (item < 2) {
        smem_lowest[item] = 255;
        smem_highest[item] = -255;
        smem_weakness[item] = 0;
    }
    if (item == 0) smem_has_small = smem_cannot_scale = 0;
    barrier();
    for (uint row = top + item; row < min(top + BM, m); row += BLOCK_X) gather(0, rows[row]);
    for (uint column = left + item; column < min(left + BN, n); column += BLOCK_X) gather(1, columns[column]);
    barrier();
    if (item != 0) return;

    const int lowest = smem_lowest[0] + smem_lowest[1], highest = smem_highest[0] + smem_highest[1];
    const bool can_unscale = lowest >= -126 && highest <= 127;
    const bool is_precise = smem_has_small == 0 || smem_weakness[0] + smem_weakness[1] <= k;
    splits_well[group_number()] = uint(smem_cannot_scale == 0 && can_unscale && is_precise);
}
