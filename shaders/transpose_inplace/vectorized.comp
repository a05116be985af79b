// As tiled.comp, but with accesses of sixteen bytes. Both tiles of a pair wait in registers, and take
// turns with one square of shared memory.
#version 450
#include "pairs.glsl"

layout(push_constant) uniform Sizes { uint n, batch; };
layout(binding = 0) buffer A { Bits source[]; };
layout(binding = 0) buffer AVectors { uvec4 source_vectors[]; };
#define target source
#define target_vectors source_vectors

#include "../vector_tile.glsl"

void main() {
    uvec2 tile;
    if (!find_pair(batch, ceil_div(n, TILE), tile)) return;
    const uvec2 corner = tile * TILE;

    uvec4 vectors[TURNS], mirror[TURNS];
    read_tile(uvec2(n), corner, vectors);
    read_tile(uvec2(n), corner.yx, mirror);
    // An invocation overwrites just what it has read itself, except at the edge, which others read again.
    // There, this and the barrier that follows put all reads before any write.
    if (max(corner.x, corner.y) + TILE > n) groupMemoryBarrier();
    write_transposed(uvec2(n), corner.yx, vectors);
    barrier();
    if (tile.x != tile.y) write_transposed(uvec2(n), corner, mirror);
}
