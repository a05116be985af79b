// What measure/audit_steps.py does between launches, for a GPU. It is written in the common ground of CUDA,
// OpenCL C and GLSL, and each back end's between_launches file defines the words that they lack.
//
// A matrix is seen as it lies in memory: `lines` lines of `places` elements. An item takes one place in BAND lines.
// It turns them from the disguise of seeds[from_at] into that of seeds[to_at]. Without FOLDS it stores them in
// `target`. With FOLDS, `target` and `highest` keep the least and the greatest value that each element has had,
// and seeds[DIFFERS_AT] is set once they part.

#define FLIP_SIGN 1
#define NEGATE 2
#define ROTATE 3
#define ONE CAST(WIDE, 1)
#define SIGN (ONE << (8 * WORD_BYTES - 1))

FUNCTION uint mixed(uint x) {
    x = (x ^ (x >> 16)) * 0x45D9F3Bu;
    x = (x ^ (x >> 16)) * 0x45D9F3Bu;
    return x ^ (x >> 16);
}

// The seed 0 is no disguise.
FUNCTION uint random_bits(uint seed, uint axis, uint index) {
    return seed == 0u ? 0u : mixed(mixed(seed + axis) + index);
}

FUNCTION uint flips(uint from, uint to, uint axis, uint band) {
    return random_bits(from, axis, band) ^ random_bits(to, axis, band);
}

FUNCTION uint shift(uint from, uint to, uint axis, uint size) {
    return CHANGE == ROTATE ? (random_bits(to, axis, 0u) % size + size - random_bits(from, axis, 0u) % size) % size : 0u;
}

FUNCTION uint wrapped(uint index, uint size) { return index < size ? index : index - size; }

// Floats are ordered by value, with every NaN at the top. All else is ordered by its bits.
FUNCTION WIDE rank(WIDE bits) {
#if MANTISSA_BITS
    const WIDE magnitude = bits & (SIGN - ONE), infinity = (SIGN - ONE) >> MANTISSA_BITS << MANTISSA_BITS;
    return magnitude > infinity ? SIGN + infinity + ONE : bits == magnitude ? SIGN + magnitude : SIGN - magnitude;
#else
    return bits;
#endif
}

ENTRY {
    const uint item = ITEM, bands = (lines + BAND - 1) / BAND, place = item % places;
    const uint band = item / places % bands, matrix = item / places / bands;
    if (matrix >= matrices) return;
    const uint from = seeds[from_at], to = seeds[to_at], count = min(CAST(uint, BAND), lines - band * BAND);
    const uint place_flips = (flips(from, to, place_axis, place / BAND) >> (place % BAND)) & 1u;
    const uint line_flips = flips(from, to, line_axis, band) ^ (0u - place_flips);
    const uint source_line = wrapped(band * BAND + shift(from, to, line_axis, lines), lines);
    const INDEX start = CAST(INDEX, matrix) * lines * places;
    const INDEX source_at = start + wrapped(place + shift(from, to, place_axis, places), places);
    const INDEX target_at = start + CAST(INDEX, band) * BAND * places + place;

    // All loads come first, so that they are in flight together.
    WIDE values[BAND], lowest[BAND];
    UNROLL for (uint line = 0u; line < BAND; line++) {
        if (line >= count) continue;
        values[line] = CAST(WIDE, source[source_at + CAST(INDEX, wrapped(source_line + line, lines)) * places]);
        lowest[line] = FOLDS == 1 ? CAST(WIDE, target[target_at + CAST(INDEX, line) * places]) : ONE;
    }
    UNROLL for (uint line = 0u; line < BAND; line++) {
        if (line >= count) continue;
        const INDEX at = target_at + CAST(INDEX, line) * places;
        WIDE value = values[line];
        if (FOLDS == 0) FORGET_CACHE_HINT(target, at);
        if (((line_flips >> line) & 1u) == 1u) value = CHANGE == FLIP_SIGN ? value ^ SIGN : CHANGE == NEGATE ? ~value + ONE : value;
        if (FOLDS == 1 && rank(value) != rank(lowest[line])) seeds[DIFFERS_AT] = 1u;
        if (FOLDS == 0 || rank(value) < rank(lowest[line])) target[at] = CAST(WORD, value);
        else if (rank(value) > rank(lowest[line]) && rank(value) > rank(CAST(WIDE, highest[at]))) highest[at] = CAST(WORD, value);
    }
}
