// The vector units' peak: each invocation adds one TM×TN outer product to its sums, alpha times, from registers.
#version 450
#include "../grid.glsl"

#define EACH(index, count) [[unroll]] for (uint index = 0; index < count; ++index)

layout(push_constant) uniform Scalars { uint n, k; T alpha; };
layout(binding = 0) restrict readonly buffer A { T a[]; };
layout(binding = 1) restrict readonly buffer B { T b[]; };
layout(binding = 2) restrict writeonly buffer C { T c[]; };

void main() {
    const uint item = gl_GlobalInvocationID.x, lanes = n / TN;
    const uint top = item / lanes * TM, left = item % lanes, repeats = uint(alpha);
    T from_a[TM], from_b[TN];
    precise T sums[TM][TN];  // or the driver could multiply once, and only add
    EACH(i, TM) from_a[i] = a[top + i];
    EACH(j, TN) from_b[j] = b[left + j * lanes];
    EACH(i, TM) EACH(j, TN) sums[i][j] = T(0);
    for (uint done = 0; done < repeats; done += UNROLLED)
        EACH(repeat, UNROLLED) EACH(i, TM) {
#ifdef DTYPE_UINT32
            from_a[i] >>= k - 1;  // by 0, which the compiler cannot know: else it would multiply only once
            EACH(j, TN) sums[i][j] += from_a[i] * from_b[j];
#else
            EACH(j, TN) sums[i][j] = fma(from_a[i], from_b[j], sums[i][j]);
#endif
        }
    EACH(i, TM) EACH(j, TN) c[(top + i) * n + left + j * lanes] = sums[i][j];
}
