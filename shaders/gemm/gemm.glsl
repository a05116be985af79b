// C = alpha·A·B + beta·C, with A m×k, B k×n and C m×n. Integers are summed unsigned, so that they wrap.
#pragma once
#include "product.glsl"

layout(binding = 0) restrict readonly buffer A { T_SUM a[]; };
layout(binding = 1) restrict readonly buffer B { T_SUM b[]; };

T_SUM a_at(uint row, uint depth) { return a[A_COL_MAJOR == 1 ? depth * m + row : row * k + depth]; }

T_SUM b_at(uint depth, uint column) { return b[B_COL_MAJOR == 1 ? column * k + depth : depth * n + column]; }
