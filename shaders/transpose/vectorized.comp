// As tiled.comp, but with accesses of sixteen bytes, all issued before any is waited for, which keeps
// enough of them in flight to fill the memory bus.
#version 450
#include "../bits.glsl"

layout(push_constant) uniform Sizes { uint m, n, batch; };
layout(binding = 0) readonly buffer A { Bits source[]; };
layout(binding = 0) readonly buffer AVectors { uvec4 source_vectors[]; };
layout(binding = 1) writeonly buffer B { Bits target[]; };
layout(binding = 1) writeonly buffer BVectors { uvec4 target_vectors[]; };

#include "../vector_tile.glsl"

void main() {
    const uint tile_rows = ceil_div(m, TILE), tile_columns = ceil_div(n, TILE);
    const uint group = enter_batch(batch, tile_rows * tile_columns);
    if (group >= tile_rows * tile_columns) return;
    const uvec2 corner = tile_in_bands(group, tile_rows, tile_columns, BAND) * TILE;

    uvec4 vectors[TURNS];
    read_tile(uvec2(m, n), corner, vectors);
    write_transposed(uvec2(n, m), corner.yx, vectors);
}
