// Where m or n is 1, each element of the matrix is used once, so tiles and packing gain nothing: the whole
// task is to stream it. Neighbouring invocations go along its contiguous direction.
//
//   c[split][line] = alpha · Σ matrix(line, depth) · vector[depth] + beta · c[split][line]
//
// A split sums `share` of the depth. With ONLY_SUMS the vector is all ones.
#version 450
#include "../grid.glsl"

layout(push_constant) uniform Scalars { uint lines, k, share, depth_threads; T_SUM alpha, beta; };
layout(binding = 0) readonly buffer Matrix { T_SUM matrix[]; };
layout(binding = 1) readonly buffer Vector { T_SUM vector[]; };
layout(binding = 2) restrict buffer C { T_SUM c[]; };

shared T_SUM smem[BLOCK_X];

T_SUM term(uint line, uint depth) {
    const T_SUM element = matrix[ALONG_K == 1 ? line * k + depth : depth * lines + line];
    return ONLY_SUMS == 1 ? element : element * vector[depth];
}

void main() {
    const uint item = gl_LocalInvocationIndex, line_threads = BLOCK_X / depth_threads;
    const uint strips = ceil_div(lines, line_threads), split = group_number() / strips;
    const uint line_thread = ALONG_K == 1 ? item / depth_threads : item % line_threads;
    const uint depth_thread = ALONG_K == 1 ? item % depth_threads : item / line_threads;
    const uint line = group_number() % strips * line_threads + line_thread;
    if (split >= ceil_div(k, share)) return;

    T_SUM sum = T_SUM(0);
    const uint end = line < lines ? min(split * share + share, k) : 0;
    uint depth = split * share + depth_thread;
    for (; depth + (LOADS - 1) * depth_threads < end; depth += LOADS * depth_threads)
        [[unroll]] for (uint i = 0; i < LOADS; ++i) sum += term(line, depth + i * depth_threads);
    [[dont_unroll]] for (; depth < end; depth += depth_threads) sum += term(line, depth);

    for (uint left = depth_threads / 2; left > 0; left /= 2) {
        if (depth_thread >= left && depth_thread < 2 * left) smem[item] = sum;
        barrier();
        if (depth_thread < left) sum += smem[item + left * (ALONG_K == 1 ? 1 : line_threads)];
    }
    if (depth_thread != 0 || line >= lines) return;
    const uint at = split * lines + line;
    if (beta == T_SUM(0)) c[at] = alpha * sum;
    else c[at] = alpha * sum + beta * c[at];
}
