// Strassen's method: seven products of quarters in place of eight. In modular arithmetic it is exact.
#pragma once
#include "../../common.cuh"

// The seven factors that A or B contributes. An operand's quarter is numbered 2·(its half of the lines) + (its
// half of k). `zero` is added to each difference: a multiple of the modulus keeps it from going negative.
INLINE unsigned strassen_factor(bool is_b, int product, unsigned q0, unsigned q1, unsigned q2, unsigned q3,
                                unsigned zero = 0) {
  switch (product) {
    case 0: return q0 + q3;                          // (A11 + A22)·(B11 + B22)
    case 1: return is_b ? q0 : q2 + q3;              // (A21 + A22)·B11
    case 2: return is_b ? zero + q2 - q3 : q0;       // A11·(B12 − B22)
    case 3: return is_b ? zero + q1 - q0 : q3;       // A22·(B21 − B11)
    case 4: return is_b ? q3 : q0 + q1;              // (A11 + A12)·B22
    case 5: return is_b ? q0 + q2 : zero + q2 - q0;  // (A21 − A11)·(B11 + B12)
    default: return is_b ? q1 + q3 : zero + q1 - q3; // (A12 − A22)·(B21 + B22)
  }
}

// C's quarter 2·(its half of the rows) + (its half of the columns) is the sum of the products that are its terms
// 0, 1 and 2, less its term 3. Where two products suffice, the last two terms cancel.
INLINE int strassen_term(int quarter, int term) { return 0x1520'1131'2242'4630LL >> 4 * (4 * quarter + term) & 7; }

// With two levels, a part of a matrix is numbered 4·(its quarter) + (its quarter of that).
INLINE int row_of_part(int part) { return part / 8 * 2 + part / 2 % 2; }
INLINE int column_of_part(int part) { return part / 4 % 2 * 2 + part % 2; }
