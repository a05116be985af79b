"""Build, verify and time one kernel, beside its peer and our best.

The exit status is 0 if the kernel has a time, 1 if it has none, and 2 for bad input.
"""

import argparse
import itertools
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

from matmark.errors import InputError

if TYPE_CHECKING:
    from matmark.catalog.device import Device
    from matmark.catalog.variant import Variant
    from matmark.problems.case import Case


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("descriptor", type=Path, help="the kernel's .yaml file")
    add("--size", type=_sizes, default=[1024], help="N, or MxNxK (MxN for a transpose); by default 1024")
    add("--dtype", help="as float32, or uint8xuint32; by default the descriptor's first")
    add("--layout", help="as rcr; by default the first of the descriptor's")
    add("--alpha", type=_number, default=1)
    add("--beta", type=_number, default=0)
    add("--batch", type=_count, default=1, help="how many matrices; by default 1")
    add("--modulus", type=_count, help="of an exact product")
    add("--alone", action="store_true", help="leave out the peer and our best")
    add("--device", help="as opencl:1; by default the best of the kernel's back end")
    add("--param", type=_param, action="append", default=[], metavar="NAME=VALUE", help="may be repeated")
    tuning = "search its tuning space first, by default for 30 s"
    add("--tune", type=_seconds, nargs="?", const=30.0, default=0.0, metavar="SECONDS", help=tuning)
    add("--sample-s", type=_seconds, default=0.5, help="the most time to sample one row; by default 0.5")
    add("--timeout-s", type=_seconds, default=120.0, help="a longer launch is killed; by default 120")


def run(arguments: argparse.Namespace) -> int:
    from matmark.author.lineup import lineup_for
    from matmark.author.side_by_side import Lane, measure_side_by_side, result_text
    from matmark.backends.host import usable_cores
    from matmark.catalog.descriptors import check_name_is_free, load_catalog, load_variant
    from matmark.measure.bench import Settings

    if arguments.descriptor.suffix not in (".yaml", ".yml"):
        raise InputError(f"{arguments.descriptor}: give the descriptor, as {arguments.descriptor.stem}.yaml")
    variant, catalog = load_variant(arguments.descriptor), load_catalog()
    if variant.role == "user":
        check_name_is_free(variant, catalog)
    _check_params(variant, arguments)
    case, settings = _case(variant, arguments), Settings(arguments.sample_s, arguments.timeout_s)
    device, threads = _device(variant, arguments.device), usable_cores()
    mine = Lane(variant, device, case, settings, threads, dict(arguments.param))
    mine.tune_s = arguments.tune
    lineup = () if arguments.alone else lineup_for(variant, device, case.problem, catalog)
    print(
        result_text(
            measure_side_by_side(mine, (Lane(*each, case, settings, threads, {}) for each in lineup)), case
        )
    )
    return 0 if mine.time else 1


def _check_params(variant: "Variant", arguments: argparse.Namespace) -> None:
    from matmark.documents import suggestion

    for name, _ in arguments.param:
        if name not in variant.params:
            raise InputError(f"--param: '{name}' is not in its params. {suggestion(name, variant.params)}")
    if arguments.tune and not variant.tuning:
        raise InputError(
            f"--tune: {arguments.descriptor} has no such space. Add, say, tuning: {{TILE: [8, 16]}}"
        )


def _case(variant: "Variant", arguments: argparse.Namespace) -> "Case":
    from matmark.config.experiment import read_cases
    from matmark.documents import suggestion
    from matmark.dtypes import split_pair
    from matmark.ops import OPS
    from matmark.problems.case import LAYOUTS

    dtype, sizes = re.sub(r"(?<=\d)x", "×", arguments.dtype or variant.dtypes[0]), arguments.size
    if dtype not in variant.dtypes:
        raise InputError(f"--dtype: '{dtype}' is not in its dtypes. {suggestion(dtype, variant.dtypes)}")
    layouts = LAYOUTS if "any" in variant.layouts else variant.layouts
    if (layout := arguments.layout or layouts[0]) not in layouts:
        raise InputError(f"--layout: '{layout}' is not in its layouts. Choose from: {', '.join(layouts)}")
    axes = "".join(OPS[variant.op].axes)
    if len(sizes) not in (1, len(axes)):
        raise InputError(f"--size: {variant.op} takes N or {'x'.join(axes.upper())}")
    a, b = split_pair(dtype)
    entry = {
        "name": "bench",
        "op": next((name for name, op in OPS.items() if op.limit == variant.op), variant.op),
        "dtype": {"a": a, "b": b} if b else a,
        "shapes": [dict(zip(axes, itertools.cycle(sizes))) | {"batch": arguments.batch}],
        "layouts": [layout],
        "alpha": arguments.alpha,
        "beta": arguments.beta,
    } | ({"modulus": arguments.modulus} if arguments.modulus else {})
    try:
        return read_cases(entry)[0][0]
    except InputError as error:
        raise InputError(f"--{error}") from None


def _device(variant: "Variant", name: str | None) -> "Device":
    from matmark.measure.discovery import best_device, discover

    found = discover([variant.backend])
    if not found.devices:
        raise InputError(f"there is no {variant.backend} device: {found.unavailable[variant.backend]}")
    if name in (None, "best", variant.backend):
        return best_device(found.devices)
    if (device := next((each for each in found.devices if each.id == name), None)) is None:
        choices = ", ".join(f"{each.id} ({each.name})" for each in found.devices)
        raise InputError(f"--device: {variant.source} cannot run on '{name}'. Choose from: {choices}")
    return device


def _sizes(text: str) -> list[int]:
    parts = re.split(r"[x×]", text.lower())
    if not all(part.isdecimal() and 0 < int(part) < 2**31 for part in parts):
        raise argparse.ArgumentTypeError(f"'{text}' is not a size, such as 2048 or 1774x1024x2048")
    return [int(part) for part in parts]


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def _number(text: str) -> int | float:
    """A whole number keeps all of its 64 bits."""
    return int(text) if re.fullmatch(r"[-+]?\d+", text) else float(text)


def _param(text: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(\w+)=(-?\d+)", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a name and a whole number, such as TILE=32")
    return match[1], int(match[2])


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a positive number of seconds")
