// Our shaders number their groups in one dimension, which the harness folds to the device's limits.
#pragma once
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = BLOCK_X, local_size_y = BLOCK_Y) in;

uint group_number() { return gl_WorkGroupID.x + gl_WorkGroupID.y * gl_NumWorkGroups.x; }

uint ceil_div(uint dividend, uint divisor) { return (dividend + divisor - 1) / divisor; }

// The (row, column) of a group's tile. Groups go down bands of `band` rows of tiles, so that those
// which run together share their operands in the cache.
uvec2 tile_in_bands(uint group, uint tile_rows, uint tile_columns, uint band) {
    const uint first_row = group / (band * tile_columns) * band;
    const uint within = group % (band * tile_columns);
    const uint height = min(band, tile_rows - first_row);
    return uvec2(first_row + within % height, within / height);
}
