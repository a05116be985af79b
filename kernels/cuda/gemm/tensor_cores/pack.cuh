// Rewrites A and B, whatever their layout and alignment, in the order that the main loop reads them:
//
//   packed[slab][plane][line][128 bytes along k], with zeros past the end of k
//
// A block turns 64 lines of one slab in shared memory. The first a_blocks take A, and the others B.
#pragma once
#include "../../ptx.cuh"
#include "../gemm.cuh"

template <int PLANES, int SLAB_DEPTH>
struct Packer {
  static constexpr int LINES = 64, PIECE_DEPTH = SLAB_DEPTH / 8;  // a piece is 16 bytes of each plane
  static constexpr int PITCH = SLAB_DEPTH + 5;                    // odd, with room for the skew in `slot`
  using Piece = Vector<unsigned, 4>;

  bool is_b;
  int lines, first_line, slab;
  unsigned* smem;

  INLINE Packer(int m, int n, int k, const Bits* a, const Bits* b, int a_blocks) {
    __shared__ unsigned smem_tile[LINES * PITCH];
    let_next_pass_start();
    smem = smem_tile;
    is_b = blockIdx.x >= a_blocks;
    lines = is_b ? n : m;
    if (is_b) {
      read<B_ALONG_K>(b, blockIdx.x - a_blocks, k);
    } else {
      read<A_ALONG_K>(a, blockIdx.x, k);
    }
  }

  // convert(line within the block, PIECE_DEPTH elements, a piece for each plane)
  template <class Convert>
  INLINE void write(Piece* packed_a, Piece* packed_b, Convert convert) const {
    __syncthreads();
    UNROLL for (int round = 0; round < LINES; round += BLOCK_X / 8) {
      const int line = round + threadIdx.x / 8, piece = threadIdx.x % 8;
      if (line >= lines - first_line) return;
      unsigned elements[PIECE_DEPTH];
      UNROLL for (int i = 0; i < PIECE_DEPTH; ++i) elements[i] = (&slot(line, piece * PIECE_DEPTH))[i];
      Piece pieces[PLANES];
      convert(line, elements, pieces);
      UNROLL for (int plane = 0; plane < PLANES; ++plane)
        (is_b ? packed_b : packed_a)[((1LL * slab * PLANES + plane) * lines + first_line + line) * 8 + piece] =
            pieces[plane];
    }
  }

 private:
  INLINE unsigned& slot(int line, int depth) const { return smem[line * PITCH + depth + depth / 32]; }

  // Neighbouring threads, and neighbouring blocks, follow the contiguous direction.
  template <bool ALONG_K>
  INLINE void read(const Bits* __restrict__ matrix, int block, int k) {
    constexpr int ACROSS = ALONG_K ? SLAB_DEPTH : LINES, STEP = BLOCK_X / ACROSS;
    constexpr int SHARE = LINES * SLAB_DEPTH / BLOCK_X;
    const int pitch = ALONG_K ? k : lines, blocks_across = ceil_div(pitch, ACROSS);
    slab = ALONG_K ? block % blocks_across : block / blocks_across;
    first_line = (ALONG_K ? block / blocks_across : block % blocks_across) * LINES;

    const int x = threadIdx.x % ACROSS, y = threadIdx.x / ACROSS;
    const int column = (ALONG_K ? slab * SLAB_DEPTH : first_line) + x;
    const int row = (ALONG_K ? first_line : slab * SLAB_DEPTH) + y;
    const int rows_left = column < pitch ? (ALONG_K ? lines : k) - row : 0;
    const Bits* gmem = matrix + 1LL * row * pitch + column;
    unsigned held[SHARE];
    UNROLL for (int i = 0; i < SHARE; ++i) held[i] = i * STEP < rows_left ? gmem[1LL * i * STEP * pitch] : 0;
    UNROLL for (int i = 0; i < SHARE; ++i) (ALONG_K ? slot(y + i * STEP, x) : slot(x, y + i * STEP)) = held[i];
  }
};
