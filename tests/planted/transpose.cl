kernel void planted(int n, global uint* a) {
    const int row = get_global_id(1), column = get_global_id(0);
#include "transpose_faults.h"
}
