// A TILE×TILE tile on its way through registers and shared memory, WIDTH elements per access.
// Each thread turns squares of WIDTH×WIDTH in its registers; shared memory then moves whole vectors.
#pragma once
#include "../common.cuh"

constexpr int WIDEST = 16 / sizeof(Bits);

template <int WIDTH>
struct TurningTile {
  using Row = Vector<Bits, WIDTH>;
  static constexpr int ACROSS = TILE / WIDTH, DOWN = BLOCK_X / ACROSS, SQUARES = ACROSS / DOWN;
  static_assert(BLOCK_X % ACROSS == 0 && ACROSS % DOWN == 0 && TILE * sizeof(Bits) % 128 == 0);

  static INLINE int x() { return threadIdx.x % ACROSS; }
  static INLINE int y() { return threadIdx.x / ACROSS; }

  Row held[SQUARES][WIDTH] = {};

  // Rows and columns past the matrix's edge are skipped. Its sides are multiples of WIDTH.
  INLINE void read(const Bits* matrix, int rows, int columns, int top, int left) {
    UNROLL for (int square = 0; square < SQUARES; ++square) {
      const int row = top + (square * DOWN + y()) * WIDTH, column = left + x() * WIDTH;
      if (row < rows && column < columns) {
        UNROLL for (int i = 0; i < WIDTH; ++i)
          held[square][i] = vector_at<WIDTH>(matrix + (row + i) * columns + column);
      }
    }
  }

  INLINE void turn(Bits* smem) const {
    UNROLL for (int square = 0; square < SQUARES; ++square) {
      UNROLL for (int j = 0; j < WIDTH; ++j) {
        Row turned;
        UNROLL for (int i = 0; i < WIDTH; ++i) turned.at[i] = held[square][i].at[j];
        slot(smem, x() * WIDTH + j, square * DOWN + y()) = turned;
      }
    }
  }

  static INLINE void write(Bits* smem, Bits* matrix, int rows, int columns, int top, int left) {
#pragma unroll 4
    for (int step = 0; step < SQUARES * WIDTH; ++step) {
      const int row = top + step * DOWN + y(), column = left + x() * WIDTH;
      if (row < rows && column < columns)
        vector_at<WIDTH>(matrix + row * columns + column) = slot(smem, step * DOWN + y(), x());
    }
  }

  // The exclusive or spreads a column of vectors over all the banks, with no padding.
  static INLINE Row& slot(Bits* smem, int row, int vector) {
    return vector_at<WIDTH>(smem + row * TILE + (vector ^ row / WIDTH % (128 / sizeof(Row))) * WIDTH);
  }
};
