// Intel's matrix unit, AMX, with all eight registers as SIDE rows of 64 bytes. Here registers 0 to 3 hold
// 2×2 squares of sums, 4 and 5 hold bytes of A, and 6 and 7 bytes of B.
#pragma once
#include <immintrin.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIDE = 16, MR = 2 * SIDE, NR = 2 * SIDE, ROW_BYTES = 64, REGISTER_BYTES = SIDE * ROW_BYTES };

static const _Alignas(64) struct {
    uint8_t palette, reserved[15];
    uint16_t row_bytes[16];
    uint8_t rows[16];
} SHAPES = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};

// Linux saves these registers only for a process that has asked.
__attribute__((constructor)) static void ask_for_the_registers(void) {
    enum { ARCH_REQ_XCOMP_PERM = 0x1023, XFEATURE_XTILEDATA = 18 };
    syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA);
}

static inline void clear_tile(void) {
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
}

static inline void store_tile(uint32_t* sums, size_t stride) {
    _tile_stored(0, sums, stride * sizeof *sums);
    _tile_stored(1, sums + SIDE, stride * sizeof *sums);
    _tile_stored(2, sums + SIDE * stride, stride * sizeof *sums);
    _tile_stored(3, sums + SIDE * stride + SIDE, stride * sizeof *sums);
}
