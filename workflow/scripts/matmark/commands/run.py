"""Run the whole pipeline, and write results/ and report/ in the current folder.

    matmark run [CONFIG ...] [TARGET ...] [OPTION ...]

A later config file overrides an earlier one, key by key. A target is `measure`, `figures`, or a file under
results/ or report/. Options such as --config, --cores, --profile and --dry-run go to Snakemake.
After Ctrl-C, the same command resumes.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from matmark.errors import InputError
from matmark.paths import ROOT

_CONFIGS = ROOT / "config"
_FILE_OPTIONS = ("--configfile", "--configfiles")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shipped = ", ".join(sorted(path.stem for path in _CONFIGS.glob("*.yaml") if path.stem != "config"))
    parser.add_argument(
        "config",
        nargs="*",
        help=f"a config file, or one of matmark's own ({shipped}); by default `config`",
    )


def run(arguments: argparse.Namespace) -> int:
    sys.argv = ["snakemake", *snakemake_arguments(arguments.passed_on)]
    import snakemake.cli

    return int(snakemake.cli.main() or 0)


def snakemake_arguments(words: Sequence[str]) -> list[str]:
    """Snakemake would keep just the last --configfile, and take a target after it for another file."""
    bare: list[str] = []
    files: list[str] = []
    options: list[str] = []
    option = ""  # the one whose values come now
    for word in words:
        name, _, value = word.partition("=")
        if word.startswith("-"):
            option = "" if word == "--" or value else word
            files += [value] * (name in _FILE_OPTIONS and bool(value))
            options += [word] * (name not in (*_FILE_OPTIONS, "--"))
        elif option in _FILE_OPTIONS and not _is_target(word):
            files.append(word)
        else:
            (options if _is_value_of(option, word) else bare).append(word)
    configs = [str(_checked(_config_file(Path(word)))) for word in (*bare, *files) if not _is_target(word)]
    targets = list(filter(_is_target, bare))
    return [
        *("--snakefile", str(ROOT / "Snakefile")),
        *(["--configfile", *configs] if configs else []),
        *("--cores", "4", *_with_shipped_profile(options)),
        *(["--", *targets] if targets else []),
    ]


def _is_target(word: str) -> bool:
    is_in_run = Path(word).parts[:1] in (("results",), ("report",)) and not _is_yaml(word)
    return is_in_run or word in ("all", "measure", "figures")


def _is_value_of(option: str, word: str) -> bool:
    if option in ("--config", "-C"):
        return "=" in word
    return option not in ("", *_FILE_OPTIONS) and (not _is_yaml(word) or option.endswith(("file", "profile")))


def _is_yaml(word: str) -> bool:
    return word.endswith((".yaml", ".yml")) and "=" not in word


def _config_file(given: Path) -> Path:
    shipped = _CONFIGS / f"{given.stem}.yaml"
    names_shipped = str(given) in (shipped.stem, f"config/{shipped.name}") and shipped.is_file()
    return shipped if names_shipped and not given.is_file() else given


def _checked(path: Path) -> Path:
    """Snakemake reads the file before matmark does, and would answer these faults with a traceback."""
    from matmark.pipeline.command_line import read_config_file

    read_config_file(path)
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
