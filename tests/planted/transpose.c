typedef unsigned uint;

static void element(int row, int column, int n, uint* a) {
#include "transpose_faults.h"
}

void planted(int n, uint* a) {
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) element(row, column, n, a);
}
