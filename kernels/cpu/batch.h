// The matrices of a batch follow each other in memory. Without BATCHED there is one, and this costs nothing.
#pragma once
#include <stddef.h>

#define MATRICES (BATCHED ? batch : 1)

// An element of the batch's matrix number `matrix`. Each has `rows` rows of `columns` in memory.
#define AT(first, row, column, rows, columns) (first)[((size_t)matrix * (rows) + (row)) * (columns) + (column)]

static inline int smaller(int x, int y) { return x < y ? x : y; }
