// Packing for the kernels that cut integers into limbs. It hands them the operands a chunk at a time: CHUNK
// depths of one sliver, widened and padded with zeros, so that their loops have constant bounds.
#pragma once
#include "blocks.h"

// A chunk keeps its operand's order, so that it is copied in vectors.
#define IN_CHUNK(line, depth) chunk[is_along_k(side) ? (line) * CHUNK + (depth) : (depth) * width + (line)]

// Writes the limbs of a chunk into its sliver, where it starts at `start` of the `depths`.
INLINE void pack_chunk(Product p, Side side, int width, const T_SUM* restrict chunk, int start, int depths,
                       void* restrict sliver);

INLINE void read_chunk(Product p, Side side, int width, size_t first, int count, size_t front,
                       T_SUM* restrict chunk) {
    const int depths = smaller(CHUNK, p.k - front);
    const int outer = is_along_k(side) ? width : CHUNK, inner = width * CHUNK / outer;
    if (count >= width && depths == CHUNK) {
        for (int i = 0; i < outer; i++)
            for (int j = 0; j < inner; j++)
                chunk[i * inner + j] = is_along_k(side) ? element(p, side, first + i, front + j)
                                                        : element(p, side, first + j, front + i);
        return;
    }
    memset(chunk, 0, width * CHUNK * sizeof *chunk);
    for (int line = 0; line < smaller(width, count); line++)
        for (int depth = 0; depth < depths; depth++)
            IN_CHUNK(line, depth) = element(p, side, first + line, front + depth);
}

INLINE void pack(Product p, Side side, int width, size_t first, int count, size_t front, int depths, char* packed) {
    const int slivers = (count - 1) / width + 1, chunks = depths / CHUNK;
    for (int i = 0; i < slivers * chunks; i++) {
        // One chunk follows another along memory, so that the prefetcher can follow.
        const int line = (is_along_k(side) ? i / chunks : i % slivers) * width;
        const int start = (is_along_k(side) ? i % chunks : i / slivers) * CHUNK;
        _Alignas(64) T_SUM chunk[(MR + NR) * CHUNK];
        read_chunk(p, side, width, first + line, count - line, front + start, chunk);
        pack_chunk(p, side, width, chunk, start, depths,
                   packed + (size_t)line * depths * (side == OF_A ? A_BYTES : B_BYTES));
    }
}
