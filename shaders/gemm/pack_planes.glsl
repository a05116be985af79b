// The frame of a pass that writes an operand as planes.glsl describes.
#pragma once
#include "lines.glsl"
#include "planes.glsl"

layout(binding = 1) restrict writeonly buffer Packed { Chunk packed_tiles[]; };

// The including shader's: one chunk of each plane, from neighbouring elements of a line.
void split(uint line, uint depth, T_SUM elements[CHUNK_PIECES], out Chunk chunks[PLANES]);

#if DIRECT == 1
#include "pack_fragments.glsl"
#else
void main() {
    uvec2 corner;
    if (!stage_patch(corner)) return;
    const uint across = PATCH_DEPTH / CHUNK_PIECES;
    for (uint at = gl_LocalInvocationIndex; at < PATCH_LINES * across; at += BLOCK_X) {
        const uvec2 within = uvec2(at / across, at % across * CHUNK_PIECES);
        const uint line = corner.x + within.x, depth = corner.y + within.y;
        if (line >= padded_lines || depth >= padded_k) continue;

        T_SUM elements[CHUNK_PIECES];
        [[unroll]] for (uint i = 0; i < CHUNK_PIECES; ++i) elements[i] = PATCH(within.x, within.y + i);
        Chunk chunks[PLANES];
        split(line, depth, elements, chunks);

        const uint tile = line / PANEL * (padded_k / BK) + depth / BK;
        const uint first = (tile * PANEL + line % PANEL) * ROW_CHUNKS + depth % BK / CHUNK_PIECES;
        [[unroll]] for (uint plane = 0; plane < PLANES; ++plane)
            packed_tiles[first + plane * PLANE_CHUNKS] = chunks[plane];
    }
}
#endif
