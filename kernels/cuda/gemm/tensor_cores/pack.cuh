// Rewrites A and B, whatever their layout and alignment, in the order that the main loop reads them:
//
//   packed[slab][plane][line][128 bytes along k], with zeros past the end of k
//
// A block turns PACK_LINES lines of one slab in shared memory. The first a_blocks take A, and the others B.
#pragma once
#include "../../ptx.cuh"
#include "../gemm.cuh"

using Piece = Vector<unsigned, 4>;  // 16 bytes of one line of one plane

template <int PLANES, int SLAB_DEPTH>
struct Packer {
  static constexpr int PIECE_DEPTH = SLAB_DEPTH / 8;
  static constexpr int PITCH = SLAB_DEPTH + 5;  // odd, with room for the skew in `slot`
  static constexpr int SHARE = PACK_LINES * SLAB_DEPTH / BLOCK_X;
  using Share = unsigned[SHARE];  // a thread's elements

  bool is_b, along_k;
  int lines, first_line, slab;

  // Neighbouring blocks, like neighbouring threads, follow the contiguous direction.
  INLINE Packer(int a_lines, int b_lines, int slabs, int block, int a_blocks) {
    let_next_pass_start();
    is_b = block >= a_blocks;
    along_k = is_b ? B_ALONG_K : A_ALONG_K;
    lines = is_b ? b_lines : a_lines;
    if (is_b) block -= a_blocks;
    const int across = along_k ? slabs : ceil_div(lines, PACK_LINES);
    slab = along_k ? block % across : block / across;
    first_line = (along_k ? block / across : block % across) * PACK_LINES;
  }

  // The block's tile, or the one that lies some lines and depths further on.
  INLINE void read(Share& share, int m, int n, int k, const Bits* a, const Bits* b, int more_lines = 0,
                   int more_depth = 0) const {
    const int line = first_line + more_lines, depth = slab * SLAB_DEPTH + more_depth;
    if (along_k) {
      read_tile<SLAB_DEPTH>(share, is_b ? b : a, is_b ? n : m, k, line, depth);
    } else {
      read_tile<PACK_LINES>(share, is_b ? b : a, k, is_b ? n : m, depth, line);
    }
  }

  // convert(line within the block, PIECE_DEPTH elements, a piece for each plane)
  template <class Convert>
  INLINE void write(const Share& share, Piece* packed_a, Piece* packed_b, Convert convert) const {
    __shared__ unsigned smem[PACK_LINES * PITCH];
    const auto slot = [&](int line, int depth) { return smem + line * PITCH + depth + depth / 32; };
    if (along_k) {
      UNROLL for (int i = 0; i < SHARE; ++i)
        *slot(threadIdx.x / SLAB_DEPTH + i * (BLOCK_X / SLAB_DEPTH), threadIdx.x % SLAB_DEPTH) = share[i];
    } else {
      UNROLL for (int i = 0; i < SHARE; ++i)
        *slot(threadIdx.x % PACK_LINES, threadIdx.x / PACK_LINES + i * (BLOCK_X / PACK_LINES)) = share[i];
    }
    __syncthreads();

    Piece* packed = (is_b ? packed_b : packed_a) + (1LL * slab * PLANES * lines + first_line) * 8;
    UNROLL for (int round = 0; round < PACK_LINES; round += BLOCK_X / 8) {
      const int line = round + threadIdx.x / 8, piece = threadIdx.x % 8;
      if (line >= lines - first_line) return;
      Piece pieces[PLANES];
      convert(line, slot(line, piece * PIECE_DEPTH), pieces);
      UNROLL for (int plane = 0; plane < PLANES; ++plane)
        packed[8LL * plane * lines + 8 * line + piece] = pieces[plane];
    }
  }

 private:
  // In the matrix's own terms: its rows are contiguous.
  template <int ACROSS>
  static INLINE void read_tile(Share& share, const Bits* matrix, int rows, int columns, int top, int left) {
    constexpr int STEP = BLOCK_X / ACROSS;
    const int row = top + threadIdx.x / ACROSS, column = left + threadIdx.x % ACROSS;
    const int rows_left = column < columns ? rows - row : 0;
    const Bits* gmem = matrix + 1LL * row * columns + column;
    UNROLL for (int i = 0; i < SHARE; ++i) share[i] = i * STEP < rows_left ? gmem[1LL * i * STEP * columns] : 0;
  }
};
