// Each invocation keeps TM×TN elements of C in registers, so TM + TN reads of shared memory feed TM·TN
// multiplications, where tiled.comp needs two reads for each.
#version 450
#include "register_tile.glsl"

void main() {
    const uint groups_across = ceil_div(n, BN), group = enter_batch(batch, groups_across * ceil_div(m, BM));
    const uint top = group / groups_across * BM, left = group % groups_across * BN;
    if (top < m) multiply_tile(top, left);
}
