// What all the CUDA kernels share.
#pragma once

#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

// Written so that it does not overflow near 2^31. The dividend is positive.
__host__ __device__ constexpr int ceil_div(int dividend, int divisor) { return (dividend - 1) / divisor + 1; }

// COUNT neighbouring elements, which move in one instruction.
template <class Element, int COUNT>
struct alignas(COUNT * sizeof(Element) < 16 ? COUNT * sizeof(Element) : 16) Vector {
  Element at[COUNT];
};

template <int COUNT, class Element>
INLINE Vector<Element, COUNT>& vector_at(Element* first) {
  return *reinterpret_cast<Vector<Element, COUNT>*>(first);
}

template <int COUNT, class Element>
INLINE const Vector<Element, COUNT>& vector_at(const Element* first) {
  return *reinterpret_cast<const Vector<Element, COUNT>*>(first);
}

// Grids are one-dimensional, since x reaches 2^31 − 1 blocks and y only 65,535.
struct Tile {
  int row, column;
};

// Numbers tiles down bands of `band` rows, so that blocks which run together share operands in the L2 cache.
INLINE Tile tile_in_bands(int band, int index, int rows, int columns) {
  const int band_tiles = min(band, rows) * columns;
  const int first_row = index / band_tiles * band, within = index % band_tiles;
  const int height = min(band, rows - first_row);
  return {first_row + within % height, within / height};
}

template <int BAND_ROWS>
INLINE Tile tile_in_bands(int index, int rows, int columns) {
  return tile_in_bands(BAND_ROWS, index, rows, columns);
}

// The pairs with row ≤ column, numbered column by column.
INLINE Tile tile_in_triangle(int index) {
  int column = (sqrtf(8.0f * index + 1) - 1) / 2;
  while (column * (column + 1LL) / 2 > index) --column;
  while ((column + 1) * (column + 2LL) / 2 <= index) ++column;
  return {int(index - column * (column + 1LL) / 2), column};
}

// An element as an integer of its size, so that moving it changes no bit.
template <int BYTES> struct Unsigned;
template <> struct Unsigned<1> { using Type = unsigned char; };
template <> struct Unsigned<2> { using Type = unsigned short; };
template <> struct Unsigned<4> { using Type = unsigned; };
template <> struct Unsigned<8> { using Type = unsigned long long; };
using Bits = Unsigned<sizeof(T)>::Type;
