// A fragment is one invocation's share of a float16 matrix, as a Chunk. Any order of its words would do.
// A's is that of NVIDIA's registers, which spares a move for each.
//
// Every word is picked by a literal. Given a computed index, even one that is constant once the loops are
// unrolled, NVIDIA's compiler passes the fragment through memory.
#pragma once
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Piece float16_t
#include "matrices.glsl"

#define WORD_AT(matrix, at) packFloat2x16(f16vec2(matrix[at], matrix[at + 1]))
#define SET_WORD_AT(matrix, at, word) \
    matrix[at] = unpackFloat2x16(word).x, matrix[at + 1] = unpackFloat2x16(word).y

Chunk fragment_of_a(MatrixA a) { return Chunk(WORD_AT(a, 0), WORD_AT(a, 4), WORD_AT(a, 2), WORD_AT(a, 6)); }

Chunk fragment_of_b(MatrixB b) { return Chunk(WORD_AT(b, 0), WORD_AT(b, 2), WORD_AT(b, 4), WORD_AT(b, 6)); }

MatrixA matrix_a_of(Chunk fragment) {
    MatrixA a = MatrixA(0.0);
    SET_WORD_AT(a, 0, fragment.x), SET_WORD_AT(a, 2, fragment.z);
    SET_WORD_AT(a, 4, fragment.y), SET_WORD_AT(a, 6, fragment.w);
    return a;
}

MatrixB matrix_b_of(Chunk fragment) {
    MatrixB b = MatrixB(0.0);
    SET_WORD_AT(b, 0, fragment.x), SET_WORD_AT(b, 2, fragment.y);
    SET_WORD_AT(b, 4, fragment.z), SET_WORD_AT(b, 6, fragment.w);
    return b;
}
