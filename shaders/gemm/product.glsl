// The scalars and the result of a product, whatever form its operands have.
#pragma once
#include "../grid.glsl"

#ifndef MORE_SCALARS
#define MORE_SCALARS
#endif

layout(push_constant) uniform Scalars { uint m, n, k; T_SUM alpha, beta; MORE_SCALARS };
layout(binding = 2) restrict buffer C { T_SUM c[]; };

const T_SUM ZERO = T_SUM(0);

// With beta 0, C may hold anything, NaN included.
void store(uint row, uint column, T_SUM sum) {
    const uint at = row * n + column;
    if (beta == ZERO) c[at] = alpha * sum;
    else c[at] = alpha * sum + beta * c[at];
}
