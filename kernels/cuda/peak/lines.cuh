// The operands of the matrix probes: each line of A and of B is 128 bytes deep as the tensor cores take it.
#pragma once
#include "../ptx.cuh"

#if defined(DTYPE_UINT32)
using Piece = unsigned char;
#else
using Piece = T;
#endif
constexpr int DEPTH = 128 / sizeof(Piece);

// One of a line's sixteen runs of 8 bytes.
INLINE unsigned long long eight_bytes(const T* matrix, int line, int index) {
  const T* first = matrix + line * DEPTH + index * (DEPTH / 16);
#if defined(DTYPE_UINT32)
  const Vector<T, 8> words = vector_at<8>(first);
  unsigned long long bytes = 0;
  UNROLL for (int i = 0; i < 8; ++i) bytes |= (unsigned long long)Piece(words.at[i]) << 8 * i;
  return bytes;
#else
  return *reinterpret_cast<const unsigned long long*>(first);
#endif
}

// A warp's sums for 16×8 elements of C, as both instructions lay them out.
INLINE void store_sums(const T_C* sums, T_C* corner, int n) {
  T_C* own = corner + threadIdx.x % 32 / 4 * n + threadIdx.x % 4 * 2;
  vector_at<2>(own) = {sums[0], sums[1]};
  vector_at<2>(own + 8 * n) = {sums[2], sums[3]};
}
