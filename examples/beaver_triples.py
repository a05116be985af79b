"""Two parties multiply secret matrices modulo 2^64, with a multiplication triple (Beaver, 1991).

Each party holds a share of X and of Y: two random matrices that add up to the secret. A dealer hands
out shares of random A and B, and of C = A·B. The parties open E = X − A and F = Y − B, which reveal
nothing. Since X·Y = C + E·B + A·F + E·F, each can then compute a share of X·Y alone. The secrets here are
real numbers in fixed point. This shows the arithmetic; NumPy's generator is not one for cryptography.

    python examples/beaver_triples.py [--size 512] [--device best]
"""

import argparse
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import matmark

FRACTION_BITS = 20

Ring = NDArray[np.uint64]


@dataclass(frozen=True)
class Party:
    """Its shares of the secrets and of the triple."""

    x: Ring
    y: Ring
    a: Ring
    b: Ring
    c: Ring


def shares_of(secret: Ring, random: np.random.Generator) -> tuple[Ring, Ring]:
    first = random.integers(2**64, size=secret.shape, dtype=np.uint64)
    return first, secret - first


def deal(x: Ring, y: Ring, random: np.random.Generator, device: str) -> list[Party]:
    a, b = (random.integers(2**64, size=each.shape, dtype=np.uint64) for each in (x, y))
    shares = (shares_of(each, random) for each in (x, y, a, b, matmark.matmul(a, b, device=device)))
    return [Party(*own) for own in zip(*shares, strict=True)]


def share_of_product(party: Party, e: Ring, f: Ring, is_first: bool, device: str) -> Ring:
    """E·F must count once, so the first party alone adds it, within its product with B."""
    share = matmark.gemm(party.a, f, beta=1, c=party.c.copy(), device=device)
    return matmark.gemm(e, party.b + f if is_first else party.b, beta=1, c=share, device=device)


def main() -> None:
    parser = argparse.ArgumentParser(description="Multiply two matrices that neither party sees.")
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--device", default="best")
    options = parser.parse_args()
    random, size, device = np.random.default_rng(0), options.size, options.device

    reals = random.uniform(-1, 1, (2, size, size))
    x, y = np.rint(reals * 2**FRACTION_BITS).astype(np.int64).view(np.uint64)
    first, second = deal(x, y, random, device)
    e, f = (first.x - first.a) + (second.x - second.a), (first.y - first.b) + (second.y - second.b)
    opened = share_of_product(first, e, f, True, device) + share_of_product(second, e, f, False, device)

    error = np.abs(opened.view(np.int64) / 4**FRACTION_BITS - reals[0] @ reals[1]).max()
    if error > size / 2**FRACTION_BITS:  # what rounding to fixed point can explain
        raise SystemExit(f"The shares do not add up to the product: it is off by {error:.3g}")
    print(f"The shares add up to the {size}×{size} product, within {error:.1g}")


if __name__ == "__main__":
    main()
