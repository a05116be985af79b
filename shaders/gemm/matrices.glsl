// The device's cooperative matrices. The including shader says what a Piece is.
#pragma once
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#include "planes.glsl"

// Integers of any width are summed in 32 bits.
#if PIECE_BYTES == 1
#define SumElement uint
#else
#define SumElement T_SUM
#endif

#define MatrixA coopmat<Piece, gl_ScopeSubgroup, MATRIX_M, MATRIX_K, gl_MatrixUseA>
#define MatrixB coopmat<Piece, gl_ScopeSubgroup, MATRIX_K, MATRIX_N, gl_MatrixUseB>
#define Sum coopmat<SumElement, gl_ScopeSubgroup, MATRIX_M, MATRIX_N, gl_MatrixUseAccumulator>
#define EACH(index, count) [[unroll]] for (uint index = 0; index < count; ++index)
