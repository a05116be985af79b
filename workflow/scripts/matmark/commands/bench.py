"""Build, verify and time kernels, beside their peer and our best.

The exit status is 0 if every kernel has a time at every size, 1 if not, and 2 for bad input.
"""

import argparse

from matmark.commands.kernel_options import add_kernel_options, read_task, seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_kernel_options(parser, size=1024)
    add = parser.add_argument
    add("--alone", action="store_true", help="leave out the peer and our best")
    tuning = "search the tuning space first, by default for 30 s"
    add("--tune", type=seconds, nargs="?", const=30.0, default=0.0, metavar="SECONDS", help=tuning)
    add("--sample-s", type=seconds, default=0.5, help="the most time to sample one row; by default 0.5")
    add("--json", action="store_true", help="print a list of rows, with the columns of summary.csv")


def run(arguments: argparse.Namespace) -> int:
    import msgspec

    from matmark.author.rows import Tabulator, record_of
    from matmark.author.side_by_side import measure_side_by_side
    from matmark.author.text import result_text

    task = read_task(arguments, sample_s=arguments.sample_s, tune_s=arguments.tune, alone=arguments.alone)
    tabulator, records, are_ok = Tabulator(task), list[object](), True
    for lanes in measure_side_by_side(task):
        rows = tabulator.rows(lanes)
        are_ok &= all(row.is_ok for row in rows[: len(task.kernels)])
        if not arguments.json:
            print("\n" * bool(records) + result_text(lanes, rows), flush=True)
        records += map(record_of, rows)
    if arguments.json:
        print(msgspec.json.format(msgspec.json.encode(records)).decode())
    return 0 if are_ok else 1
