// Our kernels number their groups in one dimension. OpenCL has room for all of them along x.
#pragma once

#define KERNEL __kernel __attribute__((reqd_work_group_size(BLOCK_X, BLOCK_Y, 1))) void
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))  // or arrays would leave their registers

uint group_number(void) { return get_group_id(0); }

uint ceil_div(uint dividend, uint divisor) { return (dividend + divisor - 1) / divisor; }

// The (row, column) of a group's tile. Groups go down bands of `band` rows of tiles, so that those
// which run together share their operands in the cache.
uint2 tile_in_bands(uint group, uint tile_rows, uint tile_columns, uint band) {
    const uint first_row = group / (band * tile_columns) * band;
    const uint within = group % (band * tile_columns);
    const uint height = min(band, tile_rows - first_row);
    return (uint2)(first_row + within % height, within / height);
}
