// kernels.yaml says what is wrong with each.
__kernel void no_second_barrier(int m, int n, int k, __global const float* a, __global const float* b, __global float* c) {
    __local float from_a[16][16], from_b[16][16];
    const int x = get_local_id(0), y = get_local_id(1), j = get_global_id(0), i = get_global_id(1);
    float sum = 0;
    for (int p = 0; p < k; p += 16) {
        from_a[y][x] = i < m && p + x < k ? a[i * k + p + x] : 0;
        from_b[y][x] = j < n && p + y < k ? b[(p + y) * n + j] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int q = 0; q < 16; q++) sum += from_a[y][q] * from_b[q][x];
    }
    if (i < m && j < n) c[i * n + j] = sum;
}

__kernel void checks_only_the_flat_index(int m, int n, __global const float* a, __global float* b) {
    const int j = get_global_id(0), i = get_global_id(1);
    if (i * n + j < m * n) b[j * m + i] = a[i * n + j];
}
