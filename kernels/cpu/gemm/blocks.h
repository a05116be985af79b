// The loops around a tile, after Goto and van de Geijn. A and B are copied into slivers of MR rows and of NR
// columns, in the very order in which the tile reads them.
//
//            NR  NR  NR                 One step multiplies MC×KC of A by KC×NC of B. Each thread packs
//          +---+---+---+                a share of both, and then takes blocks of C. Within a block, a
//       KC | B |   |   |  in L2         sliver of A stays in L1 while those of B stream past from L2.
//   +------+---+---+---+
// MR| A in L1  | C in registers
//   +------+---+
//
// The including file has MR and NR, and defines the two functions below. A packed element takes A_BYTES or
// B_BYTES, and a sliver's depth is padded to a multiple of CHUNK.
#pragma once
#include "product.h"

_Static_assert(COLUMN_BLOCK % NR == 0 && NC % NR == 0 && MC % MR == 0 && ROW_BLOCK % MR == 0 && KC % CHUNK == 0,
               "blocks hold whole slivers");

// Packs `count` lines as slivers of `width`.
INLINE void pack(Product p, Side side, int width, size_t first, int count, size_t front, int depths, char* packed);

// c = alpha·(the slivers' product) + beta·c, for as much of the tile as rows×columns covers.
static void multiply_slivers(const Product* p, int depths, const void* sliver_a, const void* sliver_b, T_SUM beta,
                             T_SUM* c, int rows, int columns);

static void multiply_block(const Product* p, int rows, int columns, int depths, const char* block_a,
                           const char* block_b, T_SUM beta, T_SUM* c) {
    for (int top = 0; top < rows; top += MR)
        for (int left = 0; left < columns; left += NR)
            multiply_slivers(p, depths, block_a + (size_t)top * depths * A_BYTES,
                             block_b + (size_t)left * depths * B_BYTES, beta, c + (size_t)top * p->n + left,
                             smaller(MR, rows - top), smaller(NR, columns - left));
}

// The first row that no thread has taken: to pack, and to multiply in each column of blocks.
typedef struct {
    struct {
        _Alignas(64) int row;
    } packing, columns[(NC + COLUMN_BLOCK - 1) / COLUMN_BLOCK];
} Progress;

// There are two of each, so that a thread can pack for the next step while others still finish this one.
typedef struct {
    char *a[2], *b[2];
    Progress progress[2];
} Copies;

static inline int take_rows(int* next, int count) { return __atomic_fetch_add(next, count, __ATOMIC_RELAXED); }

// Of `count` things in a row, where a thread's even share begins.
static inline int share_start(int thread, int count) { return thread * count / omp_get_num_threads(); }

static void pack_rows(const Product p, size_t top, int rows, size_t front, int depths, char* packed, int* next) {
    const int piece = round_up(is_along_k(OF_A) ? 24 : 96, MR);  // down a column, a piece is several cache lines
    for (int row; (row = take_rows(next, piece)) < rows;)
        pack(p, OF_A, MR, top + row, smaller(piece, rows - row), front, depths,
             packed + (size_t)row * depths * A_BYTES);
}

// A thread packs the columns that it will multiply, so they are already in its L2.
static void pack_own_columns(const Product p, size_t left, int columns, size_t front, int depths, char* packed) {
    const int slivers = (columns - 1) / NR + 1, first = share_start(omp_get_thread_num(), slivers) * NR;
    const int end = smaller(columns, share_start(omp_get_thread_num() + 1, slivers) * NR);
    if (first < end)
        pack(p, OF_B, NR, left + first, end - first, front, depths, packed + (size_t)first * depths * B_BYTES);
}

// A thread works down its own columns, so that their block of B stays in its L2. Then it helps with the others.
static void share_blocks(const Product* p, int rows, int columns, int depths, const char* packed_a,
                         const char* packed_b, T_SUM beta, T_SUM* c, Progress* progress) {
    const int count = (columns - 1) / COLUMN_BLOCK + 1, first = share_start(omp_get_thread_num(), count);
    for (int turn = 0; turn < count; turn++) {
        const int at = (first + turn) % count, column = at * COLUMN_BLOCK;
        for (int row; (row = take_rows(&progress->columns[at].row, ROW_BLOCK)) < rows;)
            multiply_block(p, smaller(ROW_BLOCK, rows - row), smaller(COLUMN_BLOCK, columns - column), depths,
                           packed_a + (size_t)row * depths * A_BYTES, packed_b + (size_t)column * depths * B_BYTES,
                           beta, c + (size_t)row * p->n + column);
    }
}

// By all threads of the enclosing region, which share `copies`. They wait for each other once in each step.
static void multiply(const Product p, Copies* copies) {
    const int steps = (p.k - 1) / KC + 1, step = round_up((p.k - 1) / steps + 1, CHUNK);  // not a short last one
    bool of_a = 0, of_b = 0;
    for (size_t top = 0; top < (size_t)p.m; top += MC)
        for (size_t front = 0; front < (size_t)p.k; front += step, of_a = !of_a) {
            const int rows = smaller(MC, p.m - top), depths = round_up(smaller(step, p.k - front), CHUNK);
            for (size_t left = 0; left < (size_t)p.n; left += NC, of_b = !of_b) {
                const int columns = smaller(NC, p.n - left);
                Progress* const progress = &copies->progress[of_b];
                pack_own_columns(p, left, columns, front, depths, copies->b[of_b]);
                if (left == 0) pack_rows(p, top, rows, front, depths, copies->a[of_a], &progress->packing.row);
                if (omp_get_thread_num() == 0) memset(progress->columns, 0, sizeof progress->columns);
#pragma omp barrier
                if (omp_get_thread_num() == 0) progress->packing.row = 0;
                share_blocks(&p, rows, columns, depths, copies->a[of_a], copies->b[of_b], front == 0 ? p.beta : 1,
                             p.c + top * p.n + left, progress);
            }
        }
#pragma omp barrier
}

// A copy takes `a_bytes` or `b_bytes`. With `is_alone`, each thread takes whole products of the batch, and has one
// copy of either. Otherwise the threads share two.
void gemm(int m, int n, int k, T_SUM alpha, T_SUM beta, const T* a, const T_B* b, T_SUM* c, int batch, T_SUM modulus,
          char* packed_a, char* packed_b, int a_bytes, int b_bytes, int is_alone) {
    const Product first = {m, n, k, alpha, beta, modulus, a, b, c};
    if (BATCHED && is_alone) {
#pragma omp parallel for
        for (int matrix = 0; matrix < batch; matrix++) {
            const size_t thread = omp_get_thread_num();
            char *const own_a = packed_a + thread * a_bytes, *const own_b = packed_b + thread * b_bytes;
            Copies copies = {{own_a, own_a}, {own_b, own_b}};
#pragma omp parallel num_threads(1)
            multiply(product_number(first, matrix), &copies);
        }
    } else {
        Copies copies = {{packed_a, packed_a + a_bytes}, {packed_b, packed_b + b_bytes}};
#pragma omp parallel if ((double)m * n * k > 64.0 * 64 * 64)
        for (int matrix = 0; matrix < MATRICES; matrix++) multiply(product_number(first, matrix), &copies);
    }
}
