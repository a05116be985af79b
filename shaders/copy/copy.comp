// B = A, sixteen bytes per invocation: the speed that a transpose can hope for.
#version 450
#include "../bits.glsl"

layout(push_constant) uniform Sizes { uint m, n; };
layout(binding = 0) readonly buffer A { Bits a[]; };
layout(binding = 0) readonly buffer AVectors { uvec4 a_vectors[]; };
layout(binding = 1) writeonly buffer B { Bits b[]; };
layout(binding = 1) writeonly buffer BVectors { uvec4 b_vectors[]; };

void main() {
    const uint item = group_number() * BLOCK_X + gl_LocalInvocationID.x, vectors = m * n / PER_VECTOR;
    if (item < vectors) b_vectors[item] = a_vectors[item];
    if (item < m * n % PER_VECTOR) b[vectors * PER_VECTOR + item] = a[vectors * PER_VECTOR + item];
}
