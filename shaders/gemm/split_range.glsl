// float16 has few exponents, so each line is scaled by a power of two that puts its largest element in
// [2^14, 2^15). An element then splits with all its precision unless it is small, that is under 2^-2 and
// not zero. A small one adds less than 2^-9 to the error of a sum.
//
// One product of two large elements, each at least 2^8, entitles that sum to an error of 2^-8. So small
// elements are harmless where such products outnumber them, and by counting they must if the two lines'
// weaknesses add up to at most k.
#pragma once

const float SMALL = 0.25, LARGE = 256.0;
// It keeps the low half clear of float16's subnormals, which only the direct frame can count on.
const float LOW_SCALE = DIRECT == 1 ? 1.0 : 2048.0;

struct Range {
    uint largest_bits;  // of the magnitudes, which order as integers do, with Inf and NaN on top
    uint weakness;      // how many elements are not large, plus how many are small
    uint has_small;
};

// Below 2^-87, what a device loses by flushing subnormals would count once it is scaled.
bool can_scale(uint largest_bits) {
    return largest_bits == 0 || (largest_bits >> 23 >= 127 - 87 && largest_bits >> 23 < 255);
}

// The line is 2^exponent times its scaled self.
int exponent_of(uint largest_bits) { return largest_bits == 0 ? 0 : int(largest_bits >> 23) - 127 - 14; }

float power_of_two(int exponent) { return intBitsToFloat(exponent + 127 << 23); }
