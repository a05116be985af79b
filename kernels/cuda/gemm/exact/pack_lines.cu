// Packs a window of one operand for tensor_bytes.cu:
//
//   packed[slab][packed line][128 bytes along k]
//
// A line of bytes stays one line. A line of words becomes four, and GROUP lines' like planes lie together.
#include "byte_planes.cuh"
#include "window.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    pack(const ELEMENT* matrix, Window window, unsigned* packed, int packed_lines, int slabs) {
  constexpr int PLANES = sizeof(ELEMENT);
  let_next_pass_start();
  wait_for_earlier_passes();
  const int across = ceil_div(packed_lines / PLANES, LINES);
  const int top_line = blockIdx.x % across * LINES, first_slab = blockIdx.x / across * SLABS;
  Four<ELEMENT> fours[SLABS];
  UNROLL for (int i = 0; i < SLABS; ++i)
    fours[i] = read_four(matrix, window, top_line, first_slab + i);
  turn(fours);

  const int line = top_line + own_line(), first = line / GROUP * GROUP * PLANES + line % GROUP;
  UNROLL for (int i = 0; i < SLABS; ++i) {
    if (first >= packed_lines || first_slab + i >= slabs) return;
    const unsigned words[4] = {fours[i].at[0], fours[i].at[1], fours[i].at[2], fours[i].at[3]};
    const Vector<unsigned, 4> planes = byte_planes(words);
    UNROLL for (int plane = 0; plane < PLANES; ++plane)
      packed[(1LL * (first_slab + i) * packed_lines + first + plane * GROUP) * 32 + own_word()] = planes.at[plane];
  }
}
