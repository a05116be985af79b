"""A case's inputs and reference as .npy files, each set in a folder of its own.

Small ones are not synced. What a power cut would leave fails its hash, which is checked before a kernel is blamed.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from matmark.dtypes import DTYPES
from matmark.files import file_sha256, read_json, replacing, write_json
from matmark.matrices.matrix_files import read_again
from matmark.ops.blocks import in_parallel
from matmark.problems.case import Case, Problem
from matmark.problems.generate import generate_input
from matmark.problems.reference import Reference

# Each is written last, so a folder that has its index is whole.
INPUTS_INDEX = "sha256.json"
REFERENCE_INDEX = "reference.json"
_SMALL_BYTES, _LARGE_BYTES = 1 << 18, 1 << 24

Result = TypeVar("Result")


def save_matrix(path: Path, matrix: np.ndarray) -> None:
    # The system would else write a large one out while kernels are timed.
    with replacing(path, is_synced=matrix.nbytes > _LARGE_BYTES) as partial, partial.open("wb") as file:
        np.save(file, matrix, allow_pickle=False)


def save_inputs(case: Case, folder: Path) -> None:
    problem, matrices = case.problem, {}
    for name in problem.inputs:
        dtype = problem.operands[name].dtype
        if file := case.files.get(name):
            matrix = read_again(Path(file.path), dtype, file.options, file.values_sha256)
        else:
            matrix = generate_input(case, name)
        matrices[folder / f"{name}.npy"] = np.ascontiguousarray(matrix, DTYPES[dtype].stored)
    _save_all(matrices)
    hashes = {path.name: each for path, each in sha256_of(list(matrices)).items()}
    write_json(folder / INPUTS_INDEX, hashes, is_synced=False)


def _save_all(matrices: Mapping[Path, np.ndarray]) -> None:
    _each_file(
        lambda path: save_matrix(path, matrices[path]),
        list(matrices),
        sum(each.nbytes for each in matrices.values()),
    )


def _each_file(work: Callable[[Path], Result], files: Sequence[Path], size_bytes: int) -> list[Result]:
    return in_parallel(work, files) if size_bytes > _LARGE_BYTES else list(map(work, files))


def sha256_of(files: Sequence[Path]) -> dict[Path, str]:
    hashes = _each_file(file_sha256, files, sum(file.stat().st_size for file in files))
    return dict(zip(files, hashes, strict=True))


def load_inputs(case: Case, folder: Path) -> dict[str, np.ndarray]:
    """Mapped read-only, so that no stray write of a kernel can reach them."""
    operands = case.problem.operands
    return {
        name: _mapped(folder / f"{name}.npy").astype(operands[name].element, copy=False)
        for name in case.problem.inputs
    }


def save_reference(reference: Reference, folder: Path) -> None:
    matrices = {"expected": reference.expected, "scale": reference.scale}
    _save_all({folder / f"{name}.npy": each for name, each in matrices.items() if each is not None})
    write_json(
        folder / REFERENCE_INDEX,
        {
            "has_scale": reference.scale is not None,
            "is_exact": reference.is_exact,
            "largest_term": min(reference.largest_term, sys.float_info.max),
        },
        is_synced=False,
    )


def load_reference(folder: Path) -> Reference:
    index = read_json(folder / REFERENCE_INDEX, dict[str, Any])
    scale = _mapped(folder / "scale.npy") if index["has_scale"] else None
    return Reference(
        _mapped(folder / "expected.npy"), scale, index["is_exact"], index.get("largest_term", 0.0)
    )


def stored_bytes(problem: Problem) -> int:
    """What the inputs and the reference take on disk."""
    operands = [problem.operands[name] for name in problem.inputs]
    inputs = sum(each.elements * DTYPES[each.dtype].stored.itemsize for each in operands)
    has_scale = problem.is_product and not DTYPES[problem.dtype].is_integer
    return inputs + (2 * 8 * problem.output.elements if has_scale else problem.output.size_bytes)


def _mapped(path: Path) -> np.ndarray:
    """A small one is read, which is quicker."""
    matrix = np.asarray(
        np.load(path, "r" if path.stat().st_size > _SMALL_BYTES else None, allow_pickle=False)
    )
    matrix.flags.writeable = False
    return matrix
