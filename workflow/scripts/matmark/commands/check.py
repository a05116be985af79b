"""Build and verify kernels, without timing them.

The exit status is 0 if every kernel is right at every size, 1 if not, and 2 for bad input.
"""

import argparse

from matmark.commands.kernel_options import add_kernel_options, read_task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_kernel_options(parser, size=256)


def run(arguments: argparse.Namespace) -> int:
    from matmark.author.checking import check_kernels

    are_ok = True
    for is_ok, text in check_kernels(read_task(arguments)):
        print(text, flush=True)
        are_ok &= is_ok
    return 0 if are_ok else 1
