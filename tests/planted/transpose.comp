#version 450
#extension GL_GOOGLE_include_directive : require

layout(local_size_x = BLOCK_X, local_size_y = BLOCK_Y) in;
layout(push_constant) uniform Sizes { int n; };
layout(binding = 0) buffer A { uint a[]; };

void main() {
    const int row = int(gl_GlobalInvocationID.y), column = int(gl_GlobalInvocationID.x);
#include "transpose_faults.h"
}
