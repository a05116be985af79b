"""Copy a run's tables and manifest to results/published/NAME/.

Host names, user names and absolute paths are taken out, so that the copy can be committed.
`snakemake --cores 4 figures` then builds its report, on any machine.
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="RUN", help="a name under results/, or a folder")
    parser.add_argument("name", metavar="NAME", help="the name to publish it under")
    parser.add_argument("--force", action="store_true", help="replace a published run of that name")


def run(arguments: argparse.Namespace) -> int:
    from matmark.results.publishing import publish
    from matmark.results.run import find_run, load_run, tally

    target = publish(find_run(arguments.source), arguments.name, arguments.force)
    published = load_run(target)
    print(f"Published {target}, with {tally(published.rows)}.")
    if published.manifest.get("uncommitted_changes"):
        print("It was measured with uncommitted changes, so its commit does not repeat it.")
    return 0
