// The part of C that a pass writes. blocks.py says why there may be several.
#pragma once
#include "../../common.cuh"

struct Block {
  int top, rows, left, columns, pitch;

  template <class Element>
  INLINE Element* at(Element* c, int row, int column) const { return c + 1LL * (top + row) * pitch + left + column; }
};
