// What the passes of tensor_split hand to each other. Lines are numbered A's rows first, then B's columns.
#pragma once
#include "../../common.cuh"

// Of a part of a line: the binary exponents of its largest and of its smallest non-zero magnitude,
// and the sum of its magnitudes.
struct alignas(8) Range {
  short largest, smallest;
  float norm;
};

// The largest is minus this where all are zero, and plus this with Inf or NaN.
[[maybe_unused]] constexpr int NO_EXPONENT = 1000;

struct alignas(8) LineScale {
  short exponent;  // the line was divided by 2^exponent
  short is_wide;   // whether it then had an element under 2^-13, which loses bits to float16's underflow
  float norm;      // the sum of its scaled magnitudes; NaN if it has Inf or NaN
};

// Underflow changes a product by at most 2^-35 times its other factor. That makes four units of roundoff
// where the products' magnitudes add up to the doubt, and less where they add up to more.
INLINE float doubt_of(const LineScale& row, const LineScale& column) {
  return (row.is_wide ? 0x1p-13f : 0) * column.norm + (column.is_wide ? 0x1p-13f : 0) * row.norm;
}

[[maybe_unused]] constexpr float LOW_SCALE = 2048;  // lifts the low part to the high part's range

struct Census {
  int doubtful_samples;  // of the elements of C that pack_split.cu tried
  int has_flags;

  // Then float16 is not tried at all, and the last pass computes all of C.
  INLINE bool is_too_wide() const { return doubtful_samples >= 2; }
};

// C has a flag for each chunk of 16×32, set where the last pass must compute it.
INLINE int flag_index(int row, int column, int n) { return row / 16 * ceil_div(n, 32) + column / 32; }
