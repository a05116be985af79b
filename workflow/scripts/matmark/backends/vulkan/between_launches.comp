// GLSL's words for ../between_launches.h.
#version 450
#extension GL_EXT_control_flow_attributes : require
#if WORD_BYTES == 8
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#define WORD uint64_t
#define WIDE uint64_t
#elif WORD_BYTES == 4
#define WORD uint
#define WIDE uint
#elif WORD_BYTES == 2
#extension GL_EXT_shader_16bit_storage : require
#define WORD uint16_t
#define WIDE uint
#else
#extension GL_EXT_shader_8bit_storage : require
#define WORD uint8_t
#define WIDE uint
#endif

layout(local_size_x = BLOCK_X) in;
layout(push_constant) uniform Scalars { uint lines, places, matrices, line_axis, place_axis, from_at, to_at; };
layout(binding = 0) buffer Seeds { uint seeds[]; };
layout(binding = 1) readonly buffer Source { WORD source[]; };
layout(binding = 2) buffer Target { WORD target[]; };
layout(binding = 3) buffer Highest { WORD highest[]; };

#define INDEX uint
#define FORGET_CACHE_HINT(buffer, at) {}
#define CAST(type, x) type(x)
#define FUNCTION
#define UNROLL [[unroll]]
#define ITEM ((gl_WorkGroupID.x + gl_WorkGroupID.y * gl_NumWorkGroups.x) * BLOCK_X + gl_LocalInvocationID.x)
#define ENTRY void main()
#include "../between_launches.h"
