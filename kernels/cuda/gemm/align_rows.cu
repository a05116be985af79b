// Copies A, B or both so that each row starts on 16 bytes, which the widest copies to shared memory need.
// Nothing is turned: a thread reads the two aligned pieces that its 16 bytes straddle, and shifts them into one.
// What follows a row's end in the copy has no meaning.
#include "../ptx.cuh"

using Piece = Vector<unsigned, 4>;
constexpr int PER_WORD = 4 / sizeof(Bits), PER_PIECE = 4 * PER_WORD;

INLINE Piece piece_from(const Bits* matrix, unsigned first, unsigned elements) {
  const unsigned start = first / PER_PIECE * PER_PIECE, skipped_bytes = first % PER_PIECE * sizeof(Bits);
  unsigned words[8] = {};
  if (start + 2 * PER_PIECE <= elements) {
    const Piece* pieces = reinterpret_cast<const Piece*>(matrix + start);
    const Piece low = pieces[0], high = pieces[1];
    UNROLL for (int i = 0; i < 4; ++i) words[i] = low.at[i], words[i + 4] = high.at[i];
  } else {
    UNROLL for (int i = 0; i < 2 * PER_PIECE; ++i)
      if (start + i < elements) words[i / PER_WORD] |= unsigned(matrix[start + i]) << i % PER_WORD * 16;
  }
  // In steps, since registers have no addresses.
  UNROLL for (int i = 0; i < 6; ++i) words[i] = skipped_bytes & 8 ? words[i + 2] : words[i];
  UNROLL for (int i = 0; i < 5; ++i) words[i] = skipped_bytes & 4 ? words[i + 1] : words[i];
  Piece piece;
  UNROLL for (int i = 0; i < 4; ++i) piece.at[i] = __funnelshift_r(words[i], words[i + 1], skipped_bytes % 4 * 8);
  return piece;
}

// The first a_blocks take A, and the others B. Pitches count pieces.
extern "C" __global__ void __launch_bounds__(BLOCK_X)
    align_rows(int a_blocks, const Bits* __restrict__ a, Piece* __restrict__ aligned_a, int a_rows, int a_columns,
               int a_pitch, const Bits* __restrict__ b, Piece* __restrict__ aligned_b, int b_rows, int b_columns,
               int b_pitch) {
  let_next_pass_start();
  const unsigned block = gridDim.x - 1 - blockIdx.x;  // backwards, to leave the first rows in the L2 cache
  const bool is_b = block >= a_blocks;
  const unsigned rows = is_b ? b_rows : a_rows, columns = is_b ? b_columns : a_columns;
  const unsigned pitch = is_b ? b_pitch : a_pitch;
  const unsigned index = (is_b ? block - a_blocks : block) * BLOCK_X + threadIdx.x;
  const unsigned row = index / pitch, column = index % pitch * PER_PIECE;
  if (row < rows && column < columns)
    (is_b ? aligned_b : aligned_a)[index] = piece_from(is_b ? b : a, row * columns + column, rows * columns);
}
