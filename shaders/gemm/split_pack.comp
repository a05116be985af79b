// Scales each element and splits it into a high and a low float16, counting the weak ones on the way.
#version 450
#include "pack_planes.glsl"
#include "split_range.glsl"

layout(binding = 2) restrict buffer Ranges { Range ranges[]; };

// The nearest normal float16, or zero. Vulkan leaves a conversion's rounding to the driver.
float round_to_half(float x) {
    return abs(x) < exp2(-14.0) ? 0.0 : uintBitsToFloat(floatBitsToUint(x) + 0x1000 & ~0x1FFF);
}

// With subnormals, whose step is that of the floats in [0.5, 1).
float round_to_any_half(float x) {
    precise float subnormal = (x + 0.75) - 0.75;
    return abs(x) < exp2(-14.0) ? subnormal : round_to_half(x);
}

void split(uint line, uint depth, uint elements[CHUNK_PIECES], out Chunk chunks[PLANES]) {
    const float scale = line < lines ? power_of_two(-exponent_of(ranges[line].largest_bits)) : 0.0;
    uint not_large = 0, small = 0;
    [[unroll]] for (uint word = 0; word < CHUNK_WORDS; ++word) {
        vec2 high, low;
        [[unroll]] for (uint i = 0; i < 2; ++i) {
            const uint bits = elements[2 * word + i];
            precise float x = uintBitsToFloat(bits) * scale;
            high[i] = round_to_half(x);
            precise float rest = (x - high[i]) * LOW_SCALE;
            low[i] = DIRECT == 1 ? round_to_any_half(rest) : round_to_half(rest);
            not_large += uint(abs(x) < LARGE && depth + 2 * word + i < k);
            small += uint(abs(x) < SMALL && bits << 1 != 0);
        }
        chunks[0][word] = packHalf2x16(high);
        chunks[1][word] = packHalf2x16(low);
    }
    if (line < lines && not_large != 0) atomicAdd(ranges[line].weakness, not_large + small);
    if (line < lines && small != 0) atomicOr(ranges[line].has_small, 1);
}
