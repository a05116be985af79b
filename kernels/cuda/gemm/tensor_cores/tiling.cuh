// What the two main loops have in common. A block computes BM×BN of C from slabs of A and B that are
// 128 bytes deep, and each of its eight computing warps holds CHUNKS chunks of 16×32 sums.
//
// A kernel describes its operands by a Scheme:
//   PLANES          how many narrow matrices an operand was split into
//   STAGE_PLANES    how many of them lie side by side in shared memory
//   SWEEPS          how often a tile walks along k
//   SLAB_DEPTH      the elements of k in a slab
//   a_plane(sweep), b_plane(sweep)    the first plane that a sweep needs
#pragma once
#include "../../ptx.cuh"
#include "../gemm.cuh"

constexpr int BM = 128, SLAB_BYTES = 128, WARPS = 8;
constexpr int CHUNKS = ceil_div(BN, 32), CHUNK_SUMS = 16, CHUNK_BYTES = 16 * 32 * sizeof(Sum);

// Sum i of a chunk lies at this row and column of it, by the tensor cores' layout.
INLINE int row_in_chunk(int i) { return threadIdx.x % 32 / 4 + i / 2 % 2 * 8; }
INLINE int column_in_chunk(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

using Sums = Sum[CHUNKS * CHUNK_SUMS];

// The place of a row's 16-byte piece in shared memory. Eight rows' like pieces fall into different banks.
INLINE int swizzled(int row, int piece) { return row * 128 + (piece ^ row % 8) * 16; }

struct Work {
  int top, left, split, first_slab, slabs;
};

constexpr bool HAS_TAIL = TAIL_BN < BN;
static_assert(!STACKED || (!HAS_TAIL && ROW_STEP == 1));

// The tiles of C, times the shares of k. A cluster takes CLUSTER tiles, one above the other. A tile's rows
// lie ROW_STEP apart, so that many tiles interleave.
//
// With a tail, the tiles of a last, short wave are cut into narrow ones, which more blocks can share.
// A right edge of at most TAIL_BN columns is left to the tail too. k is then not split.
//
// Where STACKED, the splits are the products of a batch, and each takes all of k.
struct Schedule {
  int rows, columns, slabs, splits;

  INLINE Schedule(int m, int n, int slabs, int splits)
      : rows(ceil_div(m, BM * CLUSTER * ROW_STEP) * ROW_STEP), columns(ceil_div(n - HAS_TAIL * TAIL_BN, BN)),
        slabs(slabs), splits(HAS_TAIL ? 1 : splits) {}

  INLINE int count() const { return rows * columns * splits; }

  INLINE Work at(int index) const {
    const int split = HAS_TAIL ? 0 : index / (rows * columns), each = slabs / splits, longer = slabs % splits;
    const Tile tile = tile_in_bands<BAND / CLUSTER>(index - split * rows * columns, rows, columns);
    if constexpr (STACKED) return {top_of(tile.row), tile.column * BN, split, 0, slabs};
    return {top_of(tile.row), tile.column * BN, split, split * each + min(split, longer), each + (split < longer)};
  }

  // The narrow tiles that remain after the first `wide_tiles`.
  INLINE bool in_tail(int index, int wide_tiles, int n, Work& work) const {
    constexpr int CUTS = BN / TAIL_BN;
    const int edge_row = index - (rows * columns - wide_tiles) * CUTS;
    if (edge_row >= 0) {
      work = {top_of(edge_row), columns * BN, 0, 0, slabs};
      return edge_row < rows && columns * BN < n;
    }
    work = at(wide_tiles + index / CUTS);
    work.left += index % CUTS * TAIL_BN;
    return true;
  }

  static INLINE int top_of(int row) {
    return (row / ROW_STEP * CLUSTER + int(blockIdx.x % CLUSTER)) * BM * ROW_STEP + row % ROW_STEP;
  }
};
