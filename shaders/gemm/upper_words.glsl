// What cooperative.comp needs for 64 bits. The sums of the lower four powers reach into the result's upper
// word, so they must not wrap. Their carries are passed on before they can.
#pragma once

// Four products of bytes for each of 8,192 depths stay under 2^31.
const uint STEPS_BETWEEN_CARRIES = 8192 / BK;
uint steps_taken = 0;

shared uint smem_upper[BLOCK_X / SUBGROUP_SIZE * SUM_ELEMENTS];

// Leaves one byte in each of the lower four sums.
void carry(uint i, uint j) {
    EACH(power, 4) EACH(at, sums[i][j][power].length()) {
        sums[i][j][power + 1][at] += sums[i][j][power][at] >> 8;
        sums[i][j][power][at] &= 0xFFu;
    }
}

void keep_sums_exact() {
    if (++steps_taken % STEPS_BETWEEN_CARRIES == 0) EACH(i, DOWN) EACH(j, ACROSS) carry(i, j);
}

// The lower word. The upper one waits in shared memory for `finish`.
Sum total(uint i, uint j) {
    carry(i, j);
    coopMatStore(word_from(i, j, 4), smem_upper, gl_SubgroupID * SUM_ELEMENTS, MATRIX_N,
                 gl_CooperativeMatrixLayoutRowMajor);
    return word_from(i, j, 0);
}

T_SUM finish(uint row, uint column, uint total_bits) {
    const uint at = gl_SubgroupID * SUM_ELEMENTS + row % MATRIX_M * MATRIX_N + column % MATRIX_N;
    return T_SUM(smem_upper[at]) << 32 | total_bits;
}
