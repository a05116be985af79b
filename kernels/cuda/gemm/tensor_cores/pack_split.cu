// Scales each line by a power of two, so that its largest magnitude lies just under 2^15, and splits it
// into a high and a low plane of float16, for tensor_split.cu.
#include "pack.cuh"
#include "scaling.cuh"

using SplitPacker = Packer<2, 64>;

INLINE LineScale scale_of(int largest, int smallest, int k) {
  if (largest == NO_EXPONENT) return {0, __int_as_float(0x7FFFFFFF)};
  if (largest == -NO_EXPONENT) return {0, 0};
  // A scaled element under 2^-13 loses bits to float16's underflow: at most 2^-20 of each of k products.
  // That is four units of roundoff in a result of 4k, and less in any larger one.
  const int exponent = largest - 14;
  return {exponent, smallest - exponent < -13 ? 4.0f * k : 0};
}

INLINE float power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    pack(int m, int n, int k, const Bits* a, const Bits* b, int a_blocks, Piece* packed_a, Piece* packed_b,
         const Range* ranges, int parts, LineScale* scales) {
  __shared__ int smem_exponents[PACK_LINES];
  const SplitPacker packer(m, n, ceil_div(k, 64), blockIdx.x, a_blocks);
  SplitPacker::Share share;
  packer.read(share, m, n, k, a, b);

  wait_for_earlier_passes();
  if (threadIdx.x < min(PACK_LINES, packer.lines - packer.first_line)) {
    const long long line = (packer.is_b ? m : 0LL) + packer.first_line + threadIdx.x;
    int largest = -NO_EXPONENT, smallest = NO_EXPONENT;
#pragma unroll 8
    for (int part = 0; part < parts; ++part) {
      const Range range = ranges[part * (0LL + m + n) + line];
      largest = max(largest, range.largest);
      smallest = min(smallest, range.smallest);
    }
    const LineScale scale = scale_of(largest, smallest, k);
    smem_exponents[threadIdx.x] = scale.exponent;
    if (packer.slab == 0) scales[line] = scale;
  }

  packer.write(share, packed_a, packed_b, [&](int line, const unsigned* bits, Piece* planes) {
    const int shift = -smem_exponents[line];  // up to 163, which takes two factors
    const float first = power_of_two(shift / 2), second = power_of_two(shift - shift / 2);
    planes[0] = planes[1] = {};
    UNROLL for (int i = 0; i < 8; ++i) {
      const float x = __uint_as_float(bits[i]), scaled = x * first * second;
      // Sums of small integers must be exact, and might pass 2^24 on the way if a high part rounded up.
      const bool is_small_integer = x == truncf(x) && fabsf(x) < 1 << 19;
      const unsigned high = is_small_integer ? half_toward_zero(scaled) : nearest_half(scaled);
      const unsigned low = nearest_half((scaled - float_of_half(high)) * LOW_SCALE);
      planes[0].at[i / 2] |= high << i % 2 * 16;
      planes[1].at[i / 2] |= low << i % 2 * 16;
    }
  });
}
