// VNNI and AMX in plain C, as Intel's manual describes them, for a processor that lacks them.
#include <immintrin.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#undef _mm512_dpwssd_epi32
#undef _mm256_dpwssd_avx_epi32
#define _mm512_dpwssd_epi32(sums, a, b) _mm512_add_epi32(sums, _mm512_madd_epi16(a, b))
#define _mm256_dpwssd_avx_epi32(sums, a, b) _mm256_add_epi32(sums, _mm256_madd_epi16(a, b))

static _Thread_local union {
    uint8_t bytes[16][64];
    uint32_t words[16][16];
} emulated_tiles[8];
static _Thread_local int has_tile_shapes;

// Only whole registers are emulated.
static inline void emulated_configure(const uint8_t* config) {
    has_tile_shapes = config[0] == 1;
    for (int tile = 0; tile < 8; tile++) has_tile_shapes &= config[16 + 2 * tile] == 64 && config[48 + tile] == 16;
}

static inline void emulated_move(int tile, const void* memory, size_t stride, int loads) {
    if (!has_tile_shapes) abort();
    for (int row = 0; row < 16; row++) {
        void *far = (char*)memory + row * stride, *near = emulated_tiles[tile].bytes[row];
        memcpy(loads ? near : far, loads ? far : near, 64);
    }
}

#define EMULATED_PRODUCT(Byte, c, a, b)                                                    \
    for (int row_ = 0; row_ < 16; row_++)                                                  \
        for (int depth_ = 0; depth_ < 64; depth_++)                                        \
            for (int column_ = 0; column_ < 16; column_++)                                 \
    emulated_tiles[c].words[row_][column_] += (Byte)emulated_tiles[a].bytes[row_][depth_] * \
                                              (Byte)emulated_tiles[b].bytes[depth_ / 4][4 * column_ + depth_ % 4]

#undef _tile_loadd
#undef _tile_stored
#undef _tile_zero
#undef _tile_dpbuud
#undef _tile_dpbssd
#define _tile_loadconfig(config) emulated_configure((const uint8_t*)(config))
#define _tile_release() (has_tile_shapes = 0)
#define _tile_loadd(tile, memory, stride) emulated_move(tile, memory, stride, 1)
#define _tile_stored(tile, memory, stride) emulated_move(tile, memory, stride, 0)
#define _tile_zero(tile) memset(&emulated_tiles[tile], 0, sizeof emulated_tiles[tile])
#define _tile_dpbuud(c, a, b) EMULATED_PRODUCT(uint8_t, c, a, b)
#define _tile_dpbssd(c, a, b) EMULATED_PRODUCT(int8_t, c, a, b)
