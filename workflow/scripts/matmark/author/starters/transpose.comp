// B = Aᵀ with one invocation per element. A is m×n and B is n×m, both row-major.
// matmark defines T (the element type), BLOCK_X, BLOCK_Y and the params.
#version 450

layout(local_size_x = BLOCK_X, local_size_y = BLOCK_Y) in;

// Scalars and matrices each come in the order of the descriptor's args.
layout(push_constant) uniform Sizes { int m, n; };
layout(binding = 0) readonly buffer A { T a[]; };
layout(binding = 1) writeonly buffer B { T b[]; };

void main() {
    const int column = int(gl_GlobalInvocationID.x);
    const int row = int(gl_GlobalInvocationID.y);
    if (row < m && column < n) b[column * m + row] = a[row * n + column];
}
