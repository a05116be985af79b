// How operands reach the cooperative matrices. Each element is split into PLANES pieces of PIECE_BYTES.
// A panel's tiles follow each other by depth; in a tile, each line has one row of chunks:
//
//   line 0: | BK pieces of plane 0 | BK pieces of plane 1 | …
//   line 1: | BK pieces of plane 0 | BK pieces of plane 1 | …
//
// For the direct frame the order is panel, MATRIX_K of depth, MATRIX_M of lines, plane, and last the
// invocation, whose fragment of that matrix is one chunk.
#pragma once

#if CHUNK_WORDS == 4
#define Chunk uvec4
#else
#define Chunk uvec2
#endif

const uint CHUNK_PIECES = CHUNK_WORDS * 4 / PIECE_BYTES;
const uint PLANE_CHUNKS = BK / CHUNK_PIECES;
const uint ROW_CHUNKS = PLANES * PLANE_CHUNKS;
