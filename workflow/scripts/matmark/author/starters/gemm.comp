// C = A·B with one invocation per element of C. A is m×k, B is k×n and C is m×n, all row-major.
// matmark defines T (the element type), T_SUM (the type to sum in), BLOCK_X, BLOCK_Y and the params.
#version 450

layout(local_size_x = BLOCK_X, local_size_y = BLOCK_Y) in;

// Scalars and matrices each come in the order of the descriptor's args.
layout(push_constant) uniform Sizes { int m, n, k; };
layout(binding = 0) readonly buffer A { T a[]; };
layout(binding = 1) readonly buffer B { T b[]; };
layout(binding = 2) writeonly buffer C { T c[]; };

void main() {
    const int column = int(gl_GlobalInvocationID.x);
    const int row = int(gl_GlobalInvocationID.y);
    if (row >= m || column >= n) return;

    T_SUM sum = T_SUM(0);
    for (int depth = 0; depth < k; depth++) sum += T_SUM(a[row * k + depth]) * T_SUM(b[depth * n + column]);
    c[row * n + column] = T(sum);
}
