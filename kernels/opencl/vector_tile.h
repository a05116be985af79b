// Moves a TILE×TILE square sixteen bytes at a time, and turns it over in local memory.
#pragma once
#include "bits.h"

#define ROW_VECTORS (TILE / PER_VECTOR)
#define TURNS (TILE * ROW_VECTORS / BLOCK_X)
#define PITCH (TILE + 1)  // the padding spreads a column over the banks

typedef union {
    Vector whole;
    Bits elements[PER_VECTOR];
} Piece;

// The (row, column) within the tile of this work-item's vector.
INLINE uint2 place_in_turn(uint turn) {
    const uint at = turn * BLOCK_X + get_local_id(0);
    return (uint2)(at / ROW_VECTORS, at % ROW_VECTORS * PER_VECTOR);
}

// Past the matrix's edge it reads the edge again, which keeps branches from between the loads.
INLINE void read_tile(__global const Bits *source, uint2 size, uint2 corner, Piece *pieces) {
    if (size.y % PER_VECTOR == 0) {
        UNROLL for (uint turn = 0; turn < TURNS; ++turn) {
            const uint2 place = min(corner + place_in_turn(turn), size - 1);
            pieces[turn].whole = ((__global const Vector *)source)[(place.x * size.y + place.y) / PER_VECTOR];
        }
    } else {  // rows do not start on whole vectors
        UNROLL for (uint turn = 0; turn < TURNS; ++turn) UNROLL for (uint i = 0; i < PER_VECTOR; ++i) {
            const uint2 place = min(corner + place_in_turn(turn) + (uint2)(0, i), size - 1);
            pieces[turn].elements[i] = source[place.x * size.y + place.y];
        }
    }
}

INLINE void stage_transposed(__local Bits *smem, const Piece *pieces) {
    UNROLL for (uint turn = 0; turn < TURNS; ++turn) UNROLL for (uint i = 0; i < PER_VECTOR; ++i) {
        const uint2 within = place_in_turn(turn);
        smem[(within.y + i) * PITCH + within.x] = pieces[turn].elements[i];
    }
}

INLINE void write_tile(__global Bits *target, uint2 size, uint2 corner, __local const Bits *smem) {
    UNROLL for (uint turn = 0; turn < TURNS; ++turn) {
        const uint2 within = place_in_turn(turn), place = corner + within;
        const uint first = place.x * size.y + place.y;
        Piece piece;
        UNROLL for (uint i = 0; i < PER_VECTOR; ++i)
            piece.elements[i] = smem[within.x * PITCH + within.y + i];
        if (place.x >= size.x || place.y >= size.y) continue;
        if (size.y % PER_VECTOR == 0) {
            ((__global Vector *)target)[first / PER_VECTOR] = piece.whole;
        } else {
            UNROLL for (uint i = 0; i < PER_VECTOR; ++i)
                if (place.y + i < size.y) target[first + i] = piece.elements[i];
        }
    }
    // Frees local memory for another tile. PoCL 3 needs it even at a kernel's end, or it takes the last
    // branch above to be the same for all work-items.
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
