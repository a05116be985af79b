// The vector units' peak: one outer product is added to a tile of sums in registers, alpha times.
#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64, MR = 6, VECTORS = 4 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32, MR = 6, VECTORS = 2 };
#elif defined(__aarch64__)
enum { VECTOR_BYTES = 16, MR = 6, VECTORS = 4 };
#else
enum { VECTOR_BYTES = 16, MR = 6, VECTORS = 2 };
#endif
enum { LANES = VECTOR_BYTES / sizeof(T), NR = VECTORS * LANES };

typedef T Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T)), may_alias));

#define UNROLLED _Pragma("GCC unroll 16")

__attribute__((noinline)) static void repeat_tile(int repeats, const T* a, const T* b, T* c, int n) {
    Vector from_b[VECTORS], sums[MR][VECTORS] = {0};
    UNROLLED for (int v = 0; v < VECTORS; v++) from_b[v] = ((const Vector*)b)[v];
    for (int repeat = 0; repeat < repeats; repeat++) {
        __asm__ volatile("" ::: "memory");  // A is read anew, on the side, so that no product can be kept
        UNROLLED for (int row = 0; row < MR; row++)
            UNROLLED for (int v = 0; v < VECTORS; v++) sums[row][v] += a[row] * from_b[v];
    }
    UNROLLED for (int row = 0; row < MR; row++)
        UNROLLED for (int v = 0; v < VECTORS; v++) ((Vector*)(c + row * n))[v] = sums[row][v];
}

void peak(int m, int n, T alpha, const T* a, const T* b, T* c) {
#pragma omp parallel for schedule(dynamic)
    for (int top = 0; top < m; top += MR)
        for (int left = 0; left < n; left += NR) repeat_tile(alpha, a + top, b + left, c + top * n + left, n);
}
