// Gives each pair of mirrored tiles to one group, numbered row by row through the lower triangle.
#pragma once
#include "../batch.h"
#include "../bits.h"

// The groups of one matrix: a rectangle with room for the triangle of pairs.
uint groups_for_pairs(uint tiles) { return (tiles / 2 + 1) * tiles; }

// Whether there is a pair of this number. If so, `tile` is the (row, column) of one of the two.
bool find_pair(uint pair, uint tiles, uint2 *tile) {
    uint row = (uint)(sqrt(8.0f * pair + 1.0f) * 0.5f - 0.5f);
    // The square root may be a little off.
    if (row * (row + 1) / 2 > pair) --row;
    if ((row + 1) * (row + 2) / 2 <= pair) ++row;
    *tile = (uint2)(row, pair - row * (row + 1) / 2);
    return row < tiles;
}
