"""The `matmark` command. Its commands import what is heavy only when they run, so help comes at once."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from matmark import __version__
from matmark.errors import InputError

COMMANDS = ("run", "devices", "new", "bench", "compare", "publish")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="matmark", description="How fast is this matrix kernel, and is it right?"
    )
    parser.add_argument("--version", action="version", version=f"matmark {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"matmark.commands.{name}")
        text = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=text.partition("\n")[0],
            description=text,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    own, passed_on = _split(list(sys.argv[1:] if argv is None else argv) or ["--help"])
    arguments = parser.parse_args(own, argparse.Namespace(passed_on=passed_on))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal without × or µ still gets its table
    try:
        return int(arguments.command(arguments))
    except InputError as error:
        print(f"matmark: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """`matmark run` leaves all from its first option on to Snakemake, whose options argparse cannot know."""
    first = next((at for at, word in enumerate(words) if word.startswith("-")), len(words))
    if words[:1] != ["run"] or first == len(words) or words[first] in ("-h", "--help"):
        return words, []
    own, passed_on = words[:first], words[first:]
    # Snakemake would take a config file after the options for a target.
    before, last = words[-2:]
    is_value = "=" in last or last.startswith("-") or before.endswith(("file", "files", "profile", "config"))
    if len(own) == 1 and last.endswith((".yaml", ".yml")) and not is_value:
        own.append(passed_on.pop())
    return own, passed_on
