"""Build and verify kernels, without timing them.

The exit status is 0 if every kernel is right at every size, 1 if not, and 2 for bad input.
"""

import argparse
from collections.abc import Iterable

from matmark.commands.kernel_options import add_kernel_options, read_kernels, read_options, read_task
from matmark.errors import placing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_kernel_options(parser, size=256)
    parser.add_argument("--arch", help="as sm_90: only compile CUDA, without a GPU, and print its resources")


def run(arguments: argparse.Namespace) -> int:
    from matmark.author.checking import check_kernels
    from matmark.author.compiling import compile_kernels

    if arguments.arch:
        kernels = read_kernels(arguments)
        options = read_options(arguments, kernels)
        with placing("--"):
            verdicts: Iterable[tuple[bool, str]] = list(compile_kernels(kernels, options, arguments.arch))
    else:
        verdicts = check_kernels(read_task(arguments))
    are_ok = True
    for is_ok, text in verdicts:
        print(text, flush=True)
        are_ok &= is_ok
    return 0 if are_ok else 1
