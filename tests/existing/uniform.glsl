#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform Sizes { uint M, K, N; };
layout(binding = 1) readonly buffer A { float a[]; };
layout(binding = 2) readonly buffer B { float b[]; };
layout(binding = 3) writeonly buffer C { float c[]; };

void main() {
    uint row = gl_GlobalInvocationID.y, column = gl_GlobalInvocationID.x;
    if (row >= M || column >= N) return;
    float sum = 0;
    for (uint depth = 0; depth < K; depth++) sum += a[row * K + depth] * b[depth * N + column];
    c[row * N + column] = sum;
}
