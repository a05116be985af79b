// Gives each pair of mirrored tiles to one group, numbered row by row through the lower triangle.
#pragma once
#include "../bits.glsl"

// Whether this group has a pair. If so, `tile` is the (row, column) of one of the two.
bool find_pair(uint batch, uint tiles, out uvec2 tile) {
    const uint pair = enter_batch(batch, (tiles / 2 + 1) * tiles);  // a rectangle with room for the triangle
    uint row = uint(sqrt(8.0f * pair + 1.0f) * 0.5f - 0.5f);
    // The square root may be a little off.
    if (row * (row + 1) / 2 > pair) --row;
    if ((row + 1) * (row + 2) / 2 <= pair) ++row;
    tile = uvec2(pair - row * (row + 1) / 2, row);
    return row < tiles;
}
