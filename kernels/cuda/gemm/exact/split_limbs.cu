// Cuts a window of A or B into the signed bytes that cuBLAS multiplies, for the peer cublas_limbs.
#include "byte_planes.cuh"
#include "modular.cuh"
#include "window.cuh"

// Steps count words. Lines past the window's hold zeros. An operand of unsigned bytes is lowered by 128 instead,
// and its further lines hold ones: their products are the sums that the join needs to make up for that.
extern "C" __global__ void __launch_bounds__(BLOCK_X)
    split(const ELEMENT* matrix, Window window, unsigned* limbs, int slabs, long long line_step, long long first_limb,
          long long limb_step, Modulus modulus) {
  const int across = ceil_div(slabs, SLABS);
  const int top_line = blockIdx.x / across * LINES, first_slab = blockIdx.x % across * SLABS;
  Four<ELEMENT> fours[SLABS];
  UNROLL for (int i = 0; i < SLABS; ++i)
    fours[i] = read_four(matrix, window, top_line, first_slab + i);
  turn(fours);

  const int line = top_line + own_line();
  limbs += line * line_step + first_limb + first_slab * 32 + own_word();
  UNROLL for (int slab = 0; slab < SLABS; ++slab, limbs += 32) {
    if (first_slab + slab >= slabs) return;
    unsigned words[2][4];
    UNROLL for (int i = 0; i < 4; ++i) {
      constexpr ELEMENT SIGNS = 0x8080808080808080 >> (64 - 8 * sizeof(ELEMENT));
      ELEMENT x = fours[slab].at[i];
      if constexpr (HAS_MODULUS) x = centred(x, modulus);
      const Wide digits = sizeof(x) > 1 ? (x + SIGNS) ^ SIGNS : line < window.lines ? x ^ SIGNS : 1;
      words[0][i] = digits, words[1][i] = digits >> 32;
    }
    UNROLL for (int limb = 0; limb < LIMBS_EACH; ++limb)
      limbs[limb * limb_step] = byte_planes(words[limb / 4]).at[limb % 4];
  }
}
