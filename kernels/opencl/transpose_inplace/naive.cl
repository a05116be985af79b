// One work-item per row, which swaps the elements right of the diagonal with their mirror images.
#include "../batch.h"
#include "../bits.h"

KERNEL transpose(const uint n, __global Bits *a, const uint batch) {
    const uint row = ENTER_SQUARE(ceil_div(n, BLOCK_X)) * BLOCK_X + get_local_id(0);
    for (uint column = row + 1; column < n; ++column) {
        const Bits upper = a[row * n + column];
        a[row * n + column] = a[column * n + row];
        a[column * n + row] = upper;
    }
}
