// Strides in bytes, and a function from another file.
__kernel void product(int m, int n, int k, __global const ELEMENT* a, int a_bytes, __global const ELEMENT* b,
                      int b_bytes, __global ELEMENT* c, int ldc) {
    int row = get_global_id(1), column = get_global_id(0);
    if (row >= m || column >= n) return;
    ELEMENT sum = 0;
    for (int depth = 0; depth < k; depth++) sum += at(a, row, depth, a_bytes) * at(b, depth, column, b_bytes);
    c[row * ldc + column] = sum;
}
