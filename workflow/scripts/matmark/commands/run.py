"""Run the whole pipeline, and write results/ and report/ in the current folder.

Options after the config file, such as --config, --cores, --profile and --dry-run, go to Snakemake.
After Ctrl-C, the same command resumes.
"""

import argparse
import os
import sys
from pathlib import Path

from matmark.errors import InputError
from matmark.paths import ROOT

_CONFIGS = ROOT / "config"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shipped = ", ".join(sorted(path.stem for path in _CONFIGS.glob("*.yaml") if path.stem != "config"))
    parser.add_argument(
        "config",
        nargs="?",
        type=Path,
        help=f"a config file, or one of matmark's own ({shipped}); by default the founding experiments",
    )


def run(arguments: argparse.Namespace) -> int:
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    if arguments.config:
        command += ["--configfile", str(_checked(_config_file(arguments.config)))]

    os.execv(sys.executable, [*command, "--cores", "4", *_with_shipped_profile(arguments.passed_on)])


def _config_file(given: Path) -> Path:
    shipped = _CONFIGS / f"{given.stem}.yaml"
    names_shipped = str(given) in (shipped.stem, f"config/{shipped.name}") and shipped.is_file()
    return shipped if names_shipped and not given.is_file() else given


def _checked(path: Path) -> Path:
    """Snakemake reads the file before matmark does, and would answer these faults with a traceback."""
    from matmark.documents import read_yaml

    if not isinstance(read_yaml(path), dict):
        raise InputError(f"{path}: it holds no settings. Write keys with values, as in `run: mine`")
    try:
        path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: it is in UTF-16, which Snakemake does not read. Save it as UTF-8"
        ) from None
    return path


def _with_shipped_profile(words: list[str]) -> list[str]:
    """`--profile config/profiles/slurm` works in any folder, as it does in a checkout."""
    return [
        str(ROOT / word)
        if before == "--profile" and not Path(word).exists() and (ROOT / word).is_dir()
        else word
        for before, word in zip(["", *words], words, strict=False)
    ]
