// The matrices of a batch follow each other in memory, and so do their shares of the grid.
// Without BATCHED there is one matrix, and none of this costs anything.
#pragma once
#include "grid.glsl"

uint matrix = 0;  // this group's

// Finds `matrix`, where each has `groups` groups, and returns this group's number among them.
// A surplus group counts as past the end of the last matrix.
uint enter_batch(uint batch, uint groups) {
#if defined(BATCHED) && BATCHED
    matrix = min(group_number() / groups, batch - 1);
#endif
    return group_number() - matrix * groups;
}

// Where an element of this group's matrix lies, if that has `rows` rows of `columns` in memory.
uint index_of(uint row, uint column, uint rows, uint columns) { return (matrix * rows + row) * columns + column; }
