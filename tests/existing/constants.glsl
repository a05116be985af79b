#version 450
// The sizes, alpha and the local size are specialization constants.
layout(local_size_x_id = 10, local_size_y_id = 11) in;
layout(constant_id = 0) const uint M = 1;
layout(constant_id = 1) const uint N = 1;
layout(constant_id = 2) const int K = 1;
layout(constant_id = 3) const float ALPHA = 0;
layout(constant_id = 4) const bool WRITES = false;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

void main() {
    uint row = gl_GlobalInvocationID.y, column = gl_GlobalInvocationID.x;
    if (row >= M || column >= N || !WRITES) return;
    float sum = 0;
    for (int depth = 0; depth < K; depth++) sum += a[row * K + depth] * b[depth * N + column];
    c[row * N + column] = ALPHA * sum;
}
