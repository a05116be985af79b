"""Write a working kernel and its descriptor, to start from."""

import argparse
import shlex
from pathlib import Path

from matmark.paths import PACKAGE, STARTERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=Path, help="the kernel's name, perhaps in a folder: mine/my_kernel")
    backends = sorted(
        file.parent.name for file in PACKAGE.glob("backends/*/backend.yaml")
    )  # unread: help is quick
    parser.add_argument("--backend", required=True, choices=backends)
    starters = sorted({path.stem for path in STARTERS.iterdir()})
    parser.add_argument("--op", default="gemm", choices=starters, help="by default gemm")


def run(arguments: argparse.Namespace) -> int:
    from matmark.author.scaffold import write_starter

    source, descriptor = write_starter(arguments.name, arguments.backend, arguments.op)
    print(f"Wrote {source} and {descriptor}. Verify and time it with:")
    print(f"    matmark bench {shlex.quote(str(descriptor))} --size 256")
    return 0
