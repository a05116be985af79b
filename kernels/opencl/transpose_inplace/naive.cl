// One work-item per row, which swaps the elements right of the diagonal with their mirror images.
#include "../bits.h"

KERNEL transpose(const uint n, __global Bits *a) {
    const uint row = group_number() * BLOCK_X + get_local_id(0);
    for (uint column = row + 1; column < n; ++column) {
        const Bits upper = a[row * n + column];
        a[row * n + column] = a[column * n + row];
        a[column * n + row] = upper;
    }
}
