// C = alpha·A·B + beta·C, with A m×k, B k×n and C m×n. Integers are summed unsigned, so that they wrap.
#pragma once
#include "../batch.glsl"
#include "product.glsl"

layout(binding = 0) restrict readonly buffer A { T a[]; };
layout(binding = 1) restrict readonly buffer B { T_B b[]; };

T_SUM a_at(uint row, uint depth) {
    return T_SUM(a[A_COL_MAJOR == 1 ? index_of(depth, row, k, m) : index_of(row, depth, m, k)]);
}

T_SUM b_at(uint depth, uint column) {
    return T_SUM(b[B_COL_MAJOR == 1 ? index_of(column, depth, n, k) : index_of(depth, column, k, n)]);
}
