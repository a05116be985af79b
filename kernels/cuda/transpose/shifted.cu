// A transpose whose rows may start at any byte, with every access aligned. Elements move in words, which are
// shifted into place in registers.
//
// A write that fills only part of a 32-byte sector costs a read as well. So a block's share of each row of B
// is moved back to the last boundary of ALIGN words, and the block reads that many more rows of A.
//
//        B: |....xxxx|xxxxxxxx|xxxx....|     the tile's own columns, 12 past a boundary
//           |xxxxxxxx|xxxxxxxx|........|     what the block writes
#include "../batch.cuh"
#include "words.cuh"

constexpr int BITS = 8 * sizeof(Bits);
// A tile is ACROSS words of A's rows, by DOWN words of B's rows.
constexpr int WARPS = BLOCK_X / 32, STAGED = DOWN + ALIGN, TURNS = ceil_div(STAGED, WARPS);
static_assert(ACROSS % 32 == 0 && DOWN % 32 == 0 && ACROSS * PACKED % WARPS == 0);

// The word that begins `shift` elements into `low`.
INLINE Word joined(Word low, Word high, unsigned shift) {
  return PACKED == 1 ? low : __funnelshift_r(low, high, shift * BITS);
}

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    transpose(int m, int n, const Bits* __restrict__ a, Bits* __restrict__ b, int batch, int tiles_down) {
  __shared__ Word smem[PACKED][ACROSS][STAGED | 1];  // an odd pitch spreads a column over all the banks
  const unsigned block = block_in_matrix(batch), start = matrix_start(batch, m * n), count = batch * m * n;
  const int top = (int(block % tiles_down) * DOWN - ALIGN) * PACKED, left = block / tiles_down * (ACROSS * PACKED);
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;

  // The last elements of all may not fill a word, which then cannot be loaded whole.
  Word last_word = 0;
  if (start + 1LL * (top + STAGED * PACKED) * n + PACKED > count)
    for (unsigned i = count / PACKED * PACKED; i < count; ++i) last_word |= Word(a[i]) << i % PACKED * BITS;
  const auto word_at = [&](unsigned index, bool is_needed) {
    return is_needed && index < count / PACKED ? reinterpret_cast<const Word*>(a)[index] : last_word;
  };

  Word held[TURNS][ACROSS / 32][PACKED];
  UNROLL for (int y = 0; y < TURNS; ++y)
    UNROLL for (int x = 0; x < ACROSS / 32; ++x)
      UNROLL for (int i = 0; i < PACKED; ++i) {
        const unsigned row = top + (y * WARPS + warp) * PACKED + i, column = left + (x * 32 + lane) * PACKED;
        const unsigned first = start + row * n + column;
        const bool is_inside = y * WARPS + warp < STAGED && row < m && column < n;
        held[y][x][i] =
            joined(word_at(first / PACKED, is_inside), word_at(first / PACKED + 1, is_inside), first % PACKED);
      }
  UNROLL for (int y = 0; y < TURNS; ++y)
    UNROLL for (int x = 0; x < ACROSS / 32; ++x) {
      turn_words(held[y][x]);
      if (y * WARPS + warp < STAGED)
        UNROLL for (int i = 0; i < PACKED; ++i) smem[i][x * 32 + lane][y * WARPS + warp] = held[y][x][i];
    }
  __syncthreads();

  const bool is_at_edge = top < 0 || top + STAGED * PACKED > m;
#pragma unroll 4
  for (unsigned line = warp; line < min(ACROSS * PACKED, n - left); line += WARPS) {
    const unsigned row_start = start + (left + line) * m, skipped = -(row_start + top) % (ALIGN * PACKED);
    const Word* staged = &smem[line % PACKED][line / PACKED][skipped / PACKED];
    UNROLL for (int x = lane; x < DOWN + lane; x += 32) {
      const Word word = joined(staged[x], staged[x + 1], skipped % PACKED);
      const int column = top + skipped + x * PACKED;
      if (!is_at_edge || (column >= 0 && column <= m - PACKED)) {
        *reinterpret_cast<Word*>(b + (row_start + column)) = word;
      } else if (PACKED > 1) {
        UNROLL for (int i = 0; i < PACKED; ++i)
          if (unsigned(column + i) < m) b[row_start + column + i] = word >> i * BITS;
      }
    }
  }
}
