// Gives each pair of mirrored tiles to one group, with hardly a group to spare: each row of tiles takes
// the half of its tiles that follows the diagonal, wrapping around at the edge.
#pragma once
#include "../bits.glsl"

// Whether this group has a pair. If so, `tile` is the (row, column) of one of the two.
bool find_pair(uint tiles, out uvec2 tile) {
    const uint row = group_number() / (tiles / 2 + 1), apart = group_number() % (tiles / 2 + 1);
    tile = uvec2(row, (row + apart) % tiles);
    // Exactly half way round, two rows reach the same pair.
    return row < (2 * apart == tiles ? apart : tiles);
}
