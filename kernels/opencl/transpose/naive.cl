// One work-item per row of A, which it writes out as a column of B.
#include "../batch.h"
#include "../bits.h"

KERNEL transpose(const uint m, const uint n, __global const Bits *restrict a, __global Bits *restrict b,
                 const uint batch) {
    const uint row = ENTER_TRANSPOSE(ceil_div(m, BLOCK_X)) * BLOCK_X + get_local_id(0);
    if (row >= m) return;
    for (uint column = 0; column < n; ++column) b[column * m + row] = a[row * n + column];
}
