typedef unsigned uint;

extern "C" __global__ void planted(int n, uint* a) {
    const int row = blockIdx.y * BLOCK_Y + threadIdx.y, column = blockIdx.x * BLOCK_X + threadIdx.x;
#include "transpose_faults.h"
}
