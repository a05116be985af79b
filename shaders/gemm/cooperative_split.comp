// float32 accuracy from float16 matrix units, by Ootomo and Yokota's method: each element is a high and
// a low half, and of their four products low·low is too small to count. Matrix units may truncate as
// they add, so they sum only BK terms, and ordinary additions do the rest.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Piece float16_t
#include "cooperative.glsl"
#include "split_sums.glsl"

void multiply_tiles(uint stage) {
    MatrixB from_b[ACROSS][DEEP][PLANES];
    EACH(j, ACROSS) EACH(depth, DEEP) EACH(plane, PLANES)
        from_b[j][depth][plane] = load_b(stage, j, plane, depth);
    EACH(i, DOWN) {
        MatrixA from_a[DEEP][PLANES];
        EACH(depth, DEEP) EACH(plane, PLANES) from_a[depth][plane] = load_a(stage, i, plane, depth);
        EACH(j, ACROSS) {
            Sum leading = Sum(0.0), correction = Sum(0.0);
            EACH(depth, DEEP) {
                correction = coopMatMulAdd(from_a[depth][HIGH], from_b[j][depth][LOW], correction);
                leading = coopMatMulAdd(from_a[depth][HIGH], from_b[j][depth][HIGH], leading);
                correction = coopMatMulAdd(from_a[depth][LOW], from_b[j][depth][HIGH], correction);
            }
            sums[i][j] = sums[i][j] + (leading + correction * (1.0 / LOW_SCALE));
        }
    }
}
