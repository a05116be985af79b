// What the passes of tensor_split hand to each other. Lines are numbered A's rows first, then B's columns.
#pragma once

// The binary exponents of the largest and of the smallest non-zero magnitude in a part of a line.
struct alignas(4) Range {
  short largest, smallest;
};

// The largest is minus this where all are zero, and plus this with Inf or NaN.
[[maybe_unused]] constexpr int NO_EXPONENT = 1000;

struct alignas(8) LineScale {
  int exponent;  // the line was divided by 2^exponent
  float doubt;   // a scaled result below this may have lost accuracy by the split; NaN if any may have
};

[[maybe_unused]] constexpr float LOW_SCALE = 2048;  // lifts the low part to the high part's range

// C has a flag for each chunk of 16×32, set where repair.cu must compute it.
INLINE int flag_index(int row, int column, int n) { return row / 16 * ceil_div(n, 32) + column / 32; }
