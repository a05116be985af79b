"""A product is planned once for its arrays' forms and its options. Later calls only allocate and launch."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from matmark.api import product_types as types
from matmark.api.devices import REMEMBERED_PLANS, prepare, runners_for
from matmark.api.forms import Axes, Form, Placement, dense_strides, place
from matmark.api.libraries import NUMPY, Library, Run, shared_gpu
from matmark.catalog.choice import numpy_is_faster
from matmark.documents import suggestion
from matmark.dtypes import DTYPES
from matmark.ops.base import Problem

_ACCURACIES = ("ieee", "half")

Roles = tuple[Axes, Axes, Axes]  # which of an array's axes are the batch, the rows and the columns


@dataclass(frozen=True)
class ProductPlan:
    """For a product that is empty, or all zeros."""

    library: Library
    result: Form

    def run(self, a: Any, b: Any, c: Any) -> Any:
        """Returns c, which is made if it is None."""
        with self.library.home(a):
            if c is None:
                c = self.library.empty(a, self.result.shape, self.result.dtype)
            self._fill(a, b, c)
        return c

    def _fill(self, a: Any, b: Any, c: Any) -> None:
        c[...] = 0


@dataclass(frozen=True)
class KernelPlan(ProductPlan):
    launch: Run
    a: Placement
    b: Placement
    c: Placement
    reads_c: bool
    modulus: int
    has_terms: bool  # without any, zeros stand in for A and B, whose NaNs must not count

    def _fill(self, a: Any, b: Any, c: Any) -> None:
        library = self.library
        a = a if self.a.is_direct else self._operand(a, self.a)
        b = b if self.b.is_direct else self._operand(b, self.b)
        at_a, at_b, at_c = library.address(a), library.address(b), library.address(c)
        end = at_c + self.c.size_bytes
        overlaps = (at_a < end and at_c < at_a + self.a.size_bytes) or (
            at_b < end and at_c < at_b + self.b.size_bytes
        )
        if self.c.is_direct and not overlaps:
            self.launch(library, c, [at_a, at_b, at_c])
            return
        sums = self._copy(c, self.c) if self.reads_c else library.temporary(c, self.c.shape, self.c.element)
        self.launch(library, c, [at_a, at_b, library.address(sums)])
        library.assign(library.permuted(c, self.c.axes), sums)

    def _operand(self, array: Any, placement: Placement) -> Any:
        if self.has_terms:
            return self._copy(array, placement)
        zeros = self.library.temporary(array, placement.shape, placement.element)
        zeros[...] = 0
        return zeros

    def _copy(self, array: Any, placement: Placement) -> Any:
        copy = self.library.placed_copy(array, placement)
        if self.modulus and placement.element.kind == "i":
            copy %= self.modulus
        return copy


@lru_cache(REMEMBERED_PLANS, typed=True)
def product_plan(
    library: Library,
    a_key: tuple[Any, ...],
    b_key: tuple[Any, ...],
    c_key: tuple[Any, ...] | None,
    c_name: str,
    alpha: Any,
    beta: Any,
    modulus: Any,
    accuracy: str | None,
    device: str,
) -> Callable[[Any, Any, Any], Any]:
    """The function that takes a, b and c or None, and returns the result.

    `c_name` is "out" for matmul, whose result has NumPy's dtype, and "c" for gemm, whose result has the sums'.
    """
    a, b = library.form(a_key), library.form(b_key)
    dtype, shape = types.promoted(a.dtype, b.dtype), result_shape(a.shape, b.shape, np.broadcast_shapes)
    sums, is_matmul = types.widened(dtype), c_name == "out"
    result = Form(shape, (), dtype if is_matmul else sums, a.gpu)
    c = library.form(c_key) if c_key else replace(result, strides_bytes=dense_strides(shape, result.dtype))
    if c.shape != shape:
        raise ValueError(f"{c_name} has the shape {c.shape}, but the product has {shape}")
    is_narrow = types.may_be_narrow_c(c.dtype, dtype) and (c.dtype == dtype or not is_matmul)
    if c.dtype.newbyteorder("=") != result.dtype and not is_narrow:
        raise TypeError(f"{c_name} is {c.dtype}, but a product of {dtype} is {result.dtype}")
    if accuracy is not None and accuracy not in _ACCURACIES:
        raise ValueError(f"{accuracy!r} is not an accuracy. {suggestion(accuracy, _ACCURACIES)}")
    modulus = types.checked_modulus(modulus, result.dtype)
    alpha, beta = (types.checked_scalar(*each, sums, modulus) for each in (("alpha", alpha), ("beta", beta)))
    if beta != 0 and c_key is None:
        raise ValueError(f"beta is {beta}, but there is no c to multiply by it")
    if sums.name not in DTYPES:  # the long double
        if is_matmul and device in ("best", "cpu", "cpu:0"):
            return np.matmul
        raise TypeError(f"there is no kernel for {dtype}. Use matmul on the CPU, which hands it to NumPy")

    roles = _roles(a, b, c)
    (batch, m, k), n = map(a.size, roles[0]), b.size(roles[1][2])
    problem = Problem("gemm", sums.name, m, n, k, alpha=alpha, beta=beta, batch=batch, modulus=modulus)
    runners = runners_for(device, shared_gpu(a, b, c), problem)
    if 0 in (batch, m, n) or (beta == 0 and 0 in (k, alpha)):
        return ProductPlan(library, c).run
    pairs = types.kernel_dtypes(a.dtype, b.dtype, bool(modulus))
    typed = [replace(problem, dtype=first, dtype_b=second * (first != second)) for first, second in pairs]
    if is_narrow and len(typed) > 1:
        typed.insert(0, replace(typed[0], narrow_c=c.dtype.name))
    choices = [_arranged(each, (a, b, c), roles) for each in typed]
    is_plain = is_matmul and library is NUMPY and (dtype == sums or types.is_integer(dtype))
    of_a, of_b, _ = choices[-1][1]
    needs_copy = (m >= n and not of_a.is_direct) or (n >= m and not of_b.is_direct)
    if is_plain and runners[0].device.is_host and numpy_is_faster(problem, needs_copy):
        return np.matmul
    index, launch = prepare(runners, [each for each, _ in choices], accuracy)
    of_a, of_b, of_c = choices[index][1]
    if c_key is None and all(each.is_direct for each in (of_a, of_b, of_c)):
        return library.direct_call(c, launch)
    return KernelPlan(library, c, launch, of_a, of_b, of_c, beta != 0, modulus, 0 not in (k, alpha)).run


os.register_at_fork(after_in_child=product_plan.cache_clear)  # a plan may hold a driver, which a fork breaks


def result_shape(
    a: Sequence[int], b: Sequence[int], broadcast: Callable[..., Sequence[int]]
) -> tuple[int, ...]:
    a, b = tuple(a), tuple(b)
    for name, shape in (("a", a), ("b", b)):
        if not shape:
            raise ValueError(f"{name} has the shape (). Give a vector, a matrix or a stack of matrices")
    if a[-1] != (rows := b[-2:][0]):
        raise ValueError(f"a {a} has {a[-1]} columns, but b {b} has {rows} rows")
    try:
        stack = broadcast(a[:-2], b[:-2])
    except ValueError:
        raise ValueError(f"the stacks of a {a} and b {b} do not broadcast") from None
    return (*stack, *a[-2:-1], *b[-2:][1:])


def _roles(a: Form, b: Form, c: Form) -> tuple[Roles, Roles, Roles]:
    """An axis that only A's stack has adds rows, and one that only B's has adds columns. So nothing is repeated."""
    stack_a, stack_b = a.shape[:-2], b.shape[:-2]
    rank = max(len(stack_a), len(stack_b))
    first_a, first_b = rank - len(stack_a), rank - len(stack_b)  # where their axes begin among C's
    in_a = [first_a + axis for axis, size in enumerate(stack_a) if size != 1]
    in_b = [first_b + axis for axis, size in enumerate(stack_b) if size != 1]
    batch = [axis for axis in in_a if axis in in_b]
    rows = [axis for axis in in_a if axis not in in_b] + [rank] * (len(a.shape) > 1)
    columns = [axis for axis in in_b if axis not in in_a]
    has_columns = len(b.shape) > 1

    def shifted(axes: list[int], first: int) -> Axes:
        return tuple(axis - first for axis in axes)

    return (
        (shifted(batch, first_a), shifted(rows, first_a), (len(a.shape) - 1,)),
        (shifted(batch, first_b), (len(stack_b),), shifted(columns + [rank + 1] * has_columns, first_b)),
        (tuple(batch), tuple(rows), tuple(columns + [len(c.shape) - 1] * has_columns)),
    )


def _arranged(
    problem: Problem, forms: Sequence[Form], roles: Sequence[Roles]
) -> tuple[Problem, list[Placement]]:
    """The problem in a kernel's layout, and where that puts A, B and C."""
    placements = []
    for form, role, operand in zip(forms, roles, problem.operands.values(), strict=True):
        placement = place(form, *role, operand.element)
        is_signed = problem.modulus and form.dtype.kind == "i" and operand.name in problem.inputs
        if is_signed and problem.modulus.bit_count() > 1:
            # A negative number's bits are another residue, unless the modulus is a power of two.
            placement = replace(placement, element=np.dtype(f"i{operand.element.itemsize}"), is_direct=False)
        placements.append(placement)
    if 0 in (problem.k, problem.alpha):
        problem = replace(problem, k=1, alpha=1)
        for index, length in enumerate((problem.m, problem.n)):
            element = placements[index].element
            count = problem.batch * length
            placements[index] = Placement((), (count,), element, "r", False, count * element.itemsize)
    return replace(problem, layout="".join(each.order for each in placements)), placements
