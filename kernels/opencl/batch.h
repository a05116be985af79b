// The matrices of a batch follow each other in memory, and so do their shares of the grid.
// Without BATCHED there is one matrix, and none of this costs anything.
#pragma once
#include "grid.h"

// This group's matrix, where each has `groups` groups. A surplus group counts as past the end of the last.
INLINE size_t matrix_number(uint batch, uint groups) { return BATCHED ? min(group_number() / groups, batch - 1) : 0; }

#define GROUP_IN_MATRIX(groups) (group_number() - (uint)matrix_number(batch, groups) * (groups))
#define MOVE(pointer, elements, groups) (pointer += matrix_number(batch, groups) * (elements))

// Each of these moves a kernel's pointers to this group's matrices, and gives its number among their `groups`.
#define ENTER_SQUARE(groups) (MOVE(a, n * n, groups), GROUP_IN_MATRIX(groups))
#define ENTER_TRANSPOSE(groups) (MOVE(a, m * n, groups), MOVE(b, m * n, groups), GROUP_IN_MATRIX(groups))
#define ENTER_PRODUCT(groups) \
    (MOVE(a, m * k, groups), MOVE(b, k * n, groups), MOVE(c, m * n, groups), GROUP_IN_MATRIX(groups))
