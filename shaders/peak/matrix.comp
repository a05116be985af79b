// The matrix units' peak: each of four subgroups adds one TILE×TILE product to its sums, alpha times, from registers.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#ifdef DTYPE_UINT32
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#define Piece uint8_t
#else
#define Piece float16_t
#endif
#include "../grid.glsl"

#define MatrixA coopmat<Piece, gl_ScopeSubgroup, MATRIX_M, MATRIX_K, gl_MatrixUseA>
#define MatrixB coopmat<Piece, gl_ScopeSubgroup, MATRIX_K, MATRIX_N, gl_MatrixUseB>
#define Sum coopmat<T_C, gl_ScopeSubgroup, MATRIX_M, MATRIX_N, gl_MatrixUseAccumulator>
#define EACH(index, count) [[unroll]] for (uint index = 0; index < count; ++index)

layout(push_constant) uniform Scalars { uint n; T_C alpha; };
layout(binding = 0) restrict readonly buffer A { uvec4 a[]; };
layout(binding = 1) restrict readonly buffer B { uvec4 b[]; };
layout(binding = 2) restrict writeonly buffer C { T_C c[]; };

const uint DOWN = TILE / MATRIX_M, ACROSS = TILE / MATRIX_N, DEEP = DEPTH / MATRIX_K;
const uint LINE_WORDS = DEPTH * PIECE_BYTES / 4, STEP_WORDS = LINE_WORDS / DEEP;
const uint SIDE_WORDS = 2 * TILE * LINE_WORDS;
shared uint smem[2 * SIDE_WORDS];  // the group's lines of A, then those of B

#ifdef DTYPE_UINT32
uint bytes_of(uvec4 words) { return words.x | words.y << 8 | words.z << 16 | words.w << 24; }
#define WORD(matrix, at) bytes_of(matrix[at])
#else
#define WORD(matrix, at) matrix[(at) / 4][(at) % 4]
#endif

void main() {
    const uvec2 group = uvec2(gl_WorkGroupID.x / (n / (2 * TILE)), gl_WorkGroupID.x % (n / (2 * TILE)));
    for (uint at = gl_LocalInvocationIndex; at < SIDE_WORDS; at += BLOCK_X) {
        smem[at] = WORD(a, group.x * SIDE_WORDS + at);
        smem[SIDE_WORDS + at] = WORD(b, group.y * SIDE_WORDS + at);
    }
    barrier();

    const uvec2 own = uvec2(gl_SubgroupID / 2, gl_SubgroupID % 2) * TILE, corner = group * 2 * TILE + own;
    MatrixA from_a[DEEP][DOWN];
    MatrixB from_b[DEEP][ACROSS];
    Sum sums[DOWN][ACROSS];
    EACH(step, DEEP) EACH(i, DOWN) {
        const uint first = (own.x + i * MATRIX_M) * LINE_WORDS + step * STEP_WORDS;
        coopMatLoad(from_a[step][i], smem, first, LINE_WORDS, gl_CooperativeMatrixLayoutRowMajor);
    }
    EACH(step, DEEP) EACH(j, ACROSS) {
        const uint first = SIDE_WORDS + (own.y + j * MATRIX_N) * LINE_WORDS + step * STEP_WORDS;
        coopMatLoad(from_b[step][j], smem, first, LINE_WORDS, gl_CooperativeMatrixLayoutColumnMajor);
    }
    EACH(i, DOWN) EACH(j, ACROSS) sums[i][j] = Sum(0);
    for (uint repeat = 0; repeat < uint(alpha); ++repeat)
        EACH(step, DEEP) EACH(i, DOWN) EACH(j, ACROSS)
            sums[i][j] = coopMatMulAdd(from_a[step][i], from_b[step][j], sums[i][j]);
    EACH(i, DOWN) EACH(j, ACROSS) {
        const uint first = (corner.x + i * MATRIX_M) * n + corner.y + j * MATRIX_N;
        coopMatStore(sums[i][j], c, first, n, gl_CooperativeMatrixLayoutRowMajor);
    }
}
