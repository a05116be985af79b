// The matrices of a batch follow each other in memory, and so do their equal shares of the grid.
// Without BATCHED there is one matrix, and none of this costs anything.
#pragma once
#include "common.cuh"

// This block's number among those of its matrix.
INLINE unsigned block_in_matrix(int batch) { return BATCHED ? blockIdx.x % (gridDim.x / batch) : blockIdx.x; }

// How many elements come before this block's matrix.
INLINE long long matrix_start(int batch, int elements) {
  return BATCHED ? 1LL * (blockIdx.x / (gridDim.x / batch)) * elements : 0;
}

// Moves each pointer to this block's matrix, and returns block_in_matrix.
template <class... Pointers>
INLINE unsigned enter_matrices(int batch, int elements, Pointers&... matrices) {
  ((matrices += matrix_start(batch, elements)), ...);
  return block_in_matrix(batch);
}

template <class A, class B, class C>
INLINE unsigned enter_product(int batch, int m, int n, int k, A& a, B& b, C& c) {
  a += matrix_start(batch, m * k);
  b += matrix_start(batch, k * n);
  return enter_matrices(batch, m * n, c);
}
