// B = A, sixteen bytes per work-item: the speed that a transpose can hope for.
#include "../bits.h"

KERNEL copy(const uint m, const uint n, __global const Bits *restrict a, __global Bits *restrict b) {
    const uint item = group_number() * BLOCK_X + get_local_id(0), vectors = m * n / PER_VECTOR;
    if (item < vectors) ((__global Vector *)b)[item] = ((__global const Vector *)a)[item];
    if (item < m * n % PER_VECTOR) b[vectors * PER_VECTOR + item] = a[vectors * PER_VECTOR + item];
}
