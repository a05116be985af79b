"""Run the whole pipeline, and write results/ and report/ in the current folder.

Options after the config file, such as --config, --cores, --profile and --dry-run, go to Snakemake.
"""

import argparse
import os
import sys
from pathlib import Path

from matmark.paths import ROOT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", help="a config file; by default the founding experiments")


def run(arguments: argparse.Namespace) -> int:
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--snakefile",
        str(ROOT / "Snakefile"),
        "--cores",
        "4",
    ]
    if arguments.config:
        command += ["--configfile", str(Path(arguments.config))]
    os.execv(sys.executable, [*command, *arguments.passed_on])
