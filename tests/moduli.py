"""Products with a modulus, at the edges of the kernels' arithmetic."""

import numpy as np

from matmark.problems.case import Values
from support import make_case

PRIME_32 = 2**32 - 5
MODULI = [2, 2**24, 2**24 + 1, 2**31, PRIME_32, 2**32 - 1, 2**32, 2**63 + 1, 2**64 - 59, 2**64 - 1]


def cases_for_moduli(dtype):
    """Random operands, the largest ones, and those whose residues and halves are odd and furthest from zero."""
    largest = int(np.iinfo(dtype).max)
    for modulus in (each for each in MODULI if each <= largest):
        yield make_case("gemm", dtype, 35, 9, 70, modulus=modulus)
        for value in (largest, min(modulus // 2 - 1 | 1, 2**31 - 2**15 - 1)):
            scalars = {"modulus": modulus, "alpha": modulus - 1, "beta": modulus - 1}
            yield make_case("gemm", dtype, 9, 35, 480, values=Values("integers", value, value), **scalars)
