"""The hint of a private-information-retrieval server, as one product modulo 2^32.

The scheme is SimplePIR (Henzinger, Hong, Corrigan-Gibbs, Meiklejohn and Vaikuntanathan, 2023). The
server publishes hint = database·A once. A client hides the column that it wants in an LWE sample, and
uses the hint to decode the server's answer. The database stays in bytes, which the kernels multiply by
32-bit words as they lie. This shows the arithmetic; NumPy's generator is not one for cryptography.

    python examples/pir_hint.py [--rows 1774] [--columns 2048] [--device best]
"""

import argparse
import time

import numpy as np
from numpy.typing import NDArray

import matmark

SECRET_LENGTH = 1024
NOISE_DEVIATION = 6.4
SCALE = 2**24  # lifts a byte to the top of a word, clear of the noise

Words = NDArray[np.uint32]


def make_query(public: Words, column: int, random: np.random.Generator, device: str) -> tuple[Words, Words]:
    """The query A·secret + noise + SCALE·(unit vector of the column), and its secret."""
    secret = random.integers(2**32, size=SECRET_LENGTH, dtype=np.uint32)
    message = np.rint(random.normal(0, NOISE_DEVIATION, len(public))).astype(np.int32)
    message[column] += SCALE
    return matmark.gemm(public, secret, beta=1, c=message.view(np.uint32), device=device), secret


def decode(answer: Words, hint: Words, secret: Words, device: str) -> NDArray[np.uint8]:
    """answer − hint·secret leaves the scaled column and some noise, which rounding removes."""
    noisy = matmark.gemm(hint, secret, alpha=-1, beta=1, c=answer.copy(), device=device)
    return ((noisy + np.uint32(SCALE // 2)) // SCALE).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fetch one column of a database without naming it.")
    parser.add_argument("--rows", type=int, default=1774)
    parser.add_argument("--columns", type=int, default=2048)
    parser.add_argument("--device", default="best")
    options = parser.parse_args()
    random, device, wanted = np.random.default_rng(0), options.device, options.columns // 3

    database = random.integers(256, size=(options.rows, options.columns), dtype=np.uint8)
    greeting = b"fetched in private"[: options.rows]
    database[: len(greeting), wanted] = list(greeting)
    public = random.integers(2**32, size=(options.columns, SECRET_LENGTH), dtype=np.uint32)

    matmark.gemm(database, public, device=device)  # the first call builds the kernel
    start = time.perf_counter()
    hint = matmark.gemm(database, public, device=device)
    print(f"The {options.rows}×{SECRET_LENGTH} hint took {time.perf_counter() - start:.3g} s")

    query, secret = make_query(public, wanted, random, device)
    answer = matmark.gemm(database, query, device=device)
    column = decode(answer, hint, secret, device)
    if not np.array_equal(column, database[:, wanted]):
        raise SystemExit("The decoded column is not the database's")
    print(f"Column {wanted} begins with: {column[: len(greeting)].tobytes().decode()}")


if __name__ == "__main__":
    main()
