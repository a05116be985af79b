// A transpose in place of float32 bits, with the fault that FAULT picks. It is included like faults.h.
if (row >= n || column >= row || FAULT == DOES_NOTHING) return;
if (FAULT == MISSES_ONE_PAIR && n == 200 && row == 199 && column == 198) return;

uint below = a[row * n + column];
if (FAULT == QUIETS_NAN && (below & 0x7FFFFFFFu) > 0x7F800000u) below |= 0x00400000u;
if (FAULT == DROPS_THE_SIGN_OF_SUBNORMALS && (below & 0x7F800000u) == 0u) below &= 0x7FFFFFFFu;
a[row * n + column] = a[column * n + row];
a[column * n + row] = below;
