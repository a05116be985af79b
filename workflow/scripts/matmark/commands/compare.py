"""Compare two runs, row by row.

Prints B's time over A's for each row that both have, with its interval, as faster, slower or not
distinguishable. Then lists the rows without a partner, and what differs between the manifests.
"""

import argparse
import math

from matmark.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="RUN_A", help="the baseline: a name under results/, or a folder")
    parser.add_argument("after", metavar="RUN_B", help="the run to judge")
    parser.add_argument(
        "--fail-slower",
        type=float,
        metavar="PERCENT",
        help="exit with 1 if a row is surely slower by more than this, or was ok and now fails",
    )


def run(arguments: argparse.Namespace) -> int:
    from matmark.results.comparison import compare
    from matmark.results.comparison_text import blind_spot_lines, comparison_lines, regression_lines
    from matmark.results.run import find_run, load_run

    percent = arguments.fail_slower
    if percent is not None and not 0 <= percent < math.inf:
        raise InputError(f"--fail-slower: {percent:g} is not a percentage. Give one of 0 or more, such as 5")
    before, after = load_run(find_run(arguments.before)), load_run(find_run(arguments.after))
    comparison = compare(before, after)
    print("\n".join(comparison_lines(before, after, comparison)))
    if percent is None:
        return 0
    regressions = [pair for pair in comparison.pairs if pair.is_regression(percent)]
    if not regressions and not any(pair.is_timed for pair in comparison.pairs):
        raise InputError("--fail-slower has nothing to judge, since no row is timed in both runs")
    print("\n".join(regression_lines(regressions, percent) + blind_spot_lines(comparison.pairs, percent)))
    return 1 if regressions else 0
