"""The order of the variants. Each descriptor names the rung that it builds on, and says where it pays."""

from collections.abc import Iterable, Sequence

from matmark.catalog.device import Device
from matmark.catalog.expressions import evaluate
from matmark.catalog.variant import Variant, expression_variables
from matmark.errors import InputError
from matmark.ops.base import Problem


def rungs_below(variant: Variant, catalog: Sequence[Variant]) -> list[Variant]:
    """From the one that it builds on down to the first. Raises InputError if they do not end."""
    ladder = {each.name: each for each in catalog if (each.backend, each.op) == (variant.backend, variant.op)}
    rungs = [variant]
    while name := rungs[-1].builds_on:
        if name not in ladder or ladder[name] in rungs:
            fault = "builds on it in turn" if name in ladder else f"is no {variant.op} on {variant.backend}"
            raise InputError(
                f"{rungs[-1].descriptor}: builds_on: '{name}' {fault}. Name a variant that is lower on its ladder"
            )
        rungs.append(ladder[name])
    return rungs[1:]


def lowest_first(catalog: Sequence[Variant]) -> list[str]:
    """Every variant's name, each after those that it builds on."""
    builds_on = {(each.name, each.builds_on) for each in catalog if each.builds_on}
    heights = dict.fromkeys(sorted({each.name for each in catalog}), 0)
    for _ in heights:  # one name can stand at other heights on the ladders of other back ends and ops
        for name, below in sorted(builds_on):
            heights[name] = max(heights[name], heights.get(below, 0) + 1)
    return sorted(heights, key=heights.__getitem__)


def fastest_first(
    catalog: Sequence[Variant],
    device: Device,
    problem: Problem,
    accuracy: str | None = None,
    role: str = "own",
) -> list[Variant]:
    """The variants of full accuracy, and those of the lower class `accuracy`: first the highest rung that pays."""
    variables = expression_variables(problem, device)

    def rank(variant: Variant) -> tuple[bool, bool, int]:
        is_emulated = device.is_software and variant.engine == "matrix"
        pays = not is_emulated and evaluate(variant.pays_when, variables | variant.params)
        return not pays, variant.accuracy is None, -len(rungs_below(variant, catalog))

    return sorted(_fitting(catalog, device, problem, accuracy, role), key=rank)


def _fitting(
    catalog: Iterable[Variant], device: Device, problem: Problem, accuracy: str | None, role: str
) -> list[Variant]:
    return [
        each
        for each in catalog
        if (each.role, each.backend) == (role, device.backend) and each.accuracy in (None, accuracy)
        if each.serves(problem.op, problem.dtypes)
    ]
