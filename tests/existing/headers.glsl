#version 450
// Each buffer begins with its matrix's sizes.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer A { uvec2 size; float values[]; } a;
layout(binding = 1) readonly buffer B { uvec2 size; float values[]; } b;
layout(binding = 2) writeonly buffer C { uvec2 size; float values[]; } c;

void main() {
    uint row = gl_GlobalInvocationID.y, column = gl_GlobalInvocationID.x, k = a.size.y, n = b.size.y;
    if (row >= a.size.x || column >= n) return;
    if (row + column == 0) c.size = uvec2(a.size.x, n);
    float sum = 0;
    for (uint depth = 0; depth < k; depth++) sum += a.values[row * k + depth] * b.values[depth * n + column];
    c.values[row * n + column] = sum;
}
