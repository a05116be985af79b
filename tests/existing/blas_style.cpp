// Column-major, with leading dimensions, and C += A·B.
#include <dot.h>

#include <cstddef>

namespace linear {
template <typename T, int STRIDE>
void add_product(std::size_t m, std::size_t n, std::size_t k, const T* a, int lda, const T* b, int ldb, T* c, int ldc) {
    for (std::size_t j = 0; j < n; j++)
        for (std::size_t i = 0; i < m; i++) c[i + j * ldc] += SCALE * dot(k, a + i, lda, b + j * ldb, STRIDE);
}
}  // namespace linear
