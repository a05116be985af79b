// Gives each pair of mirrored tiles to one group, numbered row by row through the lower triangle.
#pragma once
#include "../bits.h"

// Whether this group has a pair. If so, `tile` is the (row, column) of one of the two.
bool find_pair(uint tiles, uint2 *tile) {
    const uint pair = group_number();
    uint row = (uint)(sqrt(8.0f * pair + 1.0f) * 0.5f - 0.5f);
    // The square root may be a little off.
    if (row * (row + 1) / 2 > pair) --row;
    if ((row + 1) * (row + 2) / 2 <= pair) ++row;
    *tile = (uint2)(row, pair - row * (row + 1) / 2);
    return row < tiles;
}
