// Reading A or B for a pass that splits it into bytes, whatever its layout and alignment. A block of 32·LINES
// threads takes LINES lines of a slab 128 deep. Each thread ends up with four neighbours along k, so that a warp
// writes one line's 128 bytes at once.
#pragma once
#include "../../ptx.cuh"

constexpr int LINES = BLOCK_X / 32;

// The part of an operand that a pass works on. Its lines are A's rows or B's columns.
struct Window {
  int first_line, lines, first_depth, depth;
  int pitch;  // in elements, from one row in memory to the next
};

template <class Element>
using Four = Vector<Element, 4>;

INLINE int own_line() { return threadIdx.x / 32; }
INLINE int own_word() { return threadIdx.x % 32; }

// Zeros outside the window. Neighbouring threads read neighbouring elements, so `turn` must follow.
// IS_ALIGNED: the window's depths and its pitch are multiples of four.
template <class Element>
INLINE Four<Element> read_four(const Element* __restrict__ matrix, const Window& window, int top_line, int slab) {
  const int line = top_line + (ALONG_K ? own_line() : threadIdx.x % LINES);
  const int depth = slab * 128 + 4 * (ALONG_K ? own_word() : threadIdx.x / LINES);
  const int depths_left = line < window.lines ? window.depth - depth : 0;
  const long long line_step = ALONG_K ? window.pitch : 1, depth_step = ALONG_K ? 1 : window.pitch;
  const Element* gmem = matrix + (window.first_line + line) * line_step + (window.first_depth + depth) * depth_step;
  Four<Element> four = {};
  if constexpr (ALONG_K && IS_ALIGNED) {
    if (depths_left > 0) four = vector_at<4>(gmem);
  } else {
    UNROLL for (int i = 0; i < 4; ++i)
      if (i < depths_left) four.at[i] = gmem[i * depth_step];
  }
  return four;
}

// Hands what `read_four` gave to the threads that own it.
template <class Element, int COUNT>
INLINE void turn(Four<Element> (&fours)[COUNT]) {
  if constexpr (!ALONG_K) {
    __shared__ Four<Element> smem[2][LINES][33];
    UNROLL for (int i = 0; i < COUNT; ++i) {
      smem[i % 2][threadIdx.x % LINES][threadIdx.x / LINES] = fours[i];
      __syncthreads();
      fours[i] = smem[i % 2][own_line()][own_word()];
    }
  }
}
