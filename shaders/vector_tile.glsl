// Moves a TILE×TILE square sixteen bytes at a time, and turns it over in shared memory. The including
// shader declares the matrix twice over, as `source` and `source_vectors`, and likewise `target`.
#pragma once

#ifdef WHOLE_VECTORS
#define ROWS_ARE_WHOLE_VECTORS(size) (WHOLE_VECTORS == 1)
#else
#define ROWS_ARE_WHOLE_VECTORS(size) (size.y % PER_VECTOR == 0)
#endif

const uint ROW_VECTORS = TILE / PER_VECTOR, TURNS = TILE * ROW_VECTORS / BLOCK_X;

// The tile passes through it in STRIPS parts, since less shared memory lets more groups run at once.
const uint STRIP_ROWS = TILE / STRIPS;
shared Bits smem[STRIP_ROWS][TILE + 1];  // the padding spreads a column over the banks

// The (row, column) within the tile of this invocation's vector.
uvec2 place_in_turn(uint turn) {
    const uint at = turn * BLOCK_X + gl_LocalInvocationIndex;
    return uvec2(at / ROW_VECTORS, at % ROW_VECTORS * PER_VECTOR);
}

// Past the matrix's edge it reads the edge again, which keeps branches from between the loads.
void read_tile(uvec2 size, uvec2 corner, out uvec4 vectors[TURNS]) {
    if (ROWS_ARE_WHOLE_VECTORS(size)) {
        [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
            const uvec2 place = min(corner + place_in_turn(turn), size - 1);
            vectors[turn] = source_vectors[index_of(place.x, place.y, size.x, size.y) / PER_VECTOR];
        }
    } else {
        [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
            const uvec2 place = corner + place_in_turn(turn);
#define FROM_SOURCE(i) source[index_of(min(place.x, size.x - 1), min(place.y + i, size.y - 1), size.x, size.y)]
            vectors[turn] = VECTOR_OF(FROM_SOURCE);
        }
    }
}

void write_vector(uvec2 size, uvec2 corner, uvec2 within) {
    const uvec2 place = corner + within;
    if (place.x >= size.x || place.y >= size.y) return;
    const uint first = index_of(place.x, place.y, size.x, size.y);
#define FROM_SMEM(i) smem[within.x % STRIP_ROWS][within.y + i]
    if (ROWS_ARE_WHOLE_VECTORS(size)) {
        target_vectors[first / PER_VECTOR] = VECTOR_OF(FROM_SMEM);
    } else {
        [[unroll]] for (uint i = 0; i < PER_VECTOR; ++i)
            if (place.y + i < size.y) target[first + i] = FROM_SMEM(i);
    }
}

// `size` and `corner` are the target's.
void write_transposed(uvec2 size, uvec2 corner, uvec4 vectors[TURNS]) {
    [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip) {
        if (strip != 0) barrier();
        [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
            const uvec2 within = place_in_turn(turn);
            [[unroll]] for (uint i = 0; i < PER_VECTOR; ++i)
                if (within.y / STRIP_ROWS == strip)
                    smem[within.y % STRIP_ROWS + i][within.x] = ELEMENT(vectors[turn], i);
        }
        barrier();
        [[unroll]] for (uint turn = 0; turn < TURNS / STRIPS; ++turn)
            write_vector(size, corner, place_in_turn(strip * TURNS / STRIPS + turn));
    }
}
