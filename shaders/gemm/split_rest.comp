// Computes in plain float32 the tiles that cooperative_split.comp leaves out.
#version 450
#include "register_tile.glsl"

layout(binding = 3) restrict readonly buffer Verdicts { uint splits_well[]; };

void main() {
    const uint groups_across = ceil_div(n, BN);
    const uint top = group_number() / groups_across * BM, left = group_number() % groups_across * BN;
    if (top < m && splits_well[top / JUDGED_ROWS * ceil_div(n, JUDGED_COLUMNS) + left / JUDGED_COLUMNS] == 0)
        multiply_tile(top, left);
}
