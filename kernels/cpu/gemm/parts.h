// For products too small or too thin to repay the barriers of blocks.h. The product is cut into parts of
// rows×columns×depths, and each thread does its parts alone. Where k is cut too, each share gives a partial C
// in scratch, and these are added in a fixed order.
#pragma once
#include "product.h"

typedef struct {
    size_t top, left, front;
    int rows, columns, depths;
} Part;

// c = alpha·(the part's product) + beta·c, where c is the part's corner in a matrix as wide as C.
static void multiply_part(Product p, Part part, T_SUM* c, int step, T_SUM* scratch);

static void add_partials(const Product p, size_t count, int splits, const T_SUM* partials) {
    enum { STRETCH = 256 };
#pragma omp for nowait
    for (size_t first = 0; first < count; first += STRETCH) {
        const int length = count - first < STRETCH ? count - first : STRETCH;
        T_SUM sums[STRETCH] = {0};
        for (int split = 0; split < splits; split++)
            for (int i = 0; i < length; i++) sums[i] += partials[split * count + first + i];
        for (int i = 0; i < length; i++) store(p.c + first + i, sums[i], p.alpha, p.beta);
    }
}

// Each of the `threads` has `own` elements of scratch. `step` is multiply_part's.
void gemm(int m, int n, int k, T_SUM alpha, T_SUM beta, const T* a, const T_B* b, T_SUM* c, int batch, int rows,
          int columns, int depths, int step, T_SUM* scratch, int own, int threads, T_SUM* partials) {
    const Product first = {m, n, k, alpha, beta, 0, a, b, c};
    const int down = (m - 1) / rows + 1, across = (n - 1) / columns + 1, splits = (k - 1) / depths + 1;
    const size_t count = (size_t)MATRICES * m * n;
#pragma omp parallel if (threads > 1)
    {
#pragma omp for collapse(4) nowait
        for (int matrix = 0; matrix < MATRICES; matrix++)
            for (int split = 0; split < splits; split++)
                for (int i = 0; i < down; i++)
                    for (int j = 0; j < across; j++) {
                        const int top = i * rows, left = j * columns, front = split * depths;
                        const Part part = {top, left, front, smaller(rows, m - top), smaller(columns, n - left),
                                           smaller(depths, k - front)};
                        Product p = product_number(first, matrix);
                        if (splits > 1) p.alpha = 1, p.beta = 0, p.c = partials + split * count + (p.c - c);
                        multiply_part(p, part, p.c + part.top * n + left, step,
                                      scratch + (size_t)omp_get_thread_num() * own);
                    }
        if (splits > 1) {
#pragma omp barrier
            add_partials(first, count, splits, partials);
        }
    }
}
