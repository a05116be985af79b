// A TILE×TILE tile on its way through registers and shared memory, WIDTH elements per access.
// Each thread turns squares of WIDTH×WIDTH in its registers; shared memory then moves whole vectors.
#pragma once
#include "words.cuh"

constexpr int WIDEST = 16 / sizeof(Bits);

template <int WIDTH>
struct TurningTile {
  static constexpr int WORDS = WIDTH / PACKED;
  using Row = Vector<Word, WORDS>;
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
          held[square][i] = *reinterpret_cast<const Row*>(matrix + (row + i) * columns + column);
      }
    }
  }

  INLINE void turn(Bits* smem) const {
    UNROLL for (int square = 0; square < SQUARES; ++square) {
      UNROLL for (int j = 0; j < WORDS; ++j) {
        Row turned[PACKED];
        UNROLL for (int i = 0; i < WORDS; ++i) {
          Word words[PACKED];
          UNROLL for (int p = 0; p < PACKED; ++p) words[p] = held[square][i * PACKED + p].at[j];
          turn_words(words);
          UNROLL for (int p = 0; p < PACKED; ++p) turned[p].at[i] = words[p];
        }
        UNROLL for (int p = 0; p < PACKED; ++p)
          slot(smem, x() * WIDTH + j * PACKED + p, square * DOWN + y()) = turned[p];
      }
    }
  }

  static INLINE void write(Bits* smem, Bits* matrix, int rows, int columns, int top, int left) {
#pragma unroll 4
    for (int step = 0; step < SQUARES * WIDTH; ++step) {
      const int row = top + step * DOWN + y(), column = left + x() * WIDTH;
      if (row < rows && column < columns)
        *reinterpret_cast<Row*>(matrix + row * columns + column) = slot(smem, step * DOWN + y(), x());
    }
  }

  // The exclusive or spreads a column of vectors over all the banks, with no padding.
  static INLINE Row& slot(Bits* smem, int row, int vector) {
    return *reinterpret_cast<Row*>(smem + row * TILE + (vector ^ row / WIDTH % (128 / sizeof(Row))) * WIDTH);
  }
};
