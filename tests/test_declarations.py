"""Ops, dtypes, back ends, peers and variants each declare themselves once."""

import ast
import importlib
from pathlib import Path

import numpy as np
import pytest

from matmark.backends.base import binder_of
from matmark.backends.vulkan import import_binding
from matmark.declared_backends import BACKENDS
from matmark.dtypes import DTYPES
from matmark.errors import Unsupported
from matmark.ops import OPS
from matmark.ops.base import Op, Reference
from matmark.paths import PACKAGE
from matmark.problems.case import Problem
from matmark.problems.reference import compute_reference
from support import builtin_variants


def texts_in(node):
    return {
        each.value
        for each in ast.walk(node)
        if isinstance(each, ast.Constant) and isinstance(each.value, str)
    }


def places(kinds, is_at_fault, outside=()):
    return [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        if not set(outside) & set(path.relative_to(PACKAGE).parts)
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, kinds) and is_at_fault(node)
    ]


def test_no_code_outside_ops_compares_an_ops_name():
    assert places((ast.Compare, ast.MatchValue), lambda node: texts_in(node) & set(OPS), ["ops"]) == []


def test_no_table_lists_our_variants_and_no_code_asks_for_one_by_name():
    ours = {each.name for each in builtin_variants() if each.role == "own"}
    assert (
        places((ast.Compare, ast.Dict, ast.Tuple, ast.List, ast.Set), lambda node: texts_in(node) & ours)
        == []
    )


def test_only_a_back_ends_table_of_peers_names_one():
    peers = {each.name for each in builtin_variants() if each.role == "peer"}
    tables = (ast.Dict, ast.Tuple, ast.List, ast.Set)
    modules = {"numpy", "cupy"}  # these are packages too
    assert places(tables, lambda node: texts_in(node) & peers - modules, ["backends"]) == []


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_peers_descriptor_has_its_call_and_no_other_op_falls_to_it(backend):
    import_binding()
    peers = importlib.import_module(f"matmark.backends.{backend}.peers").PEERS
    described = {
        (each.library, each.op) for each in builtin_variants() if each.library and each.backend == backend
    }
    assert described == set(peers)
    for name, problem in (
        ("copy", Problem("gemm", "float32", 1, 1, 1)),
        ("new", Problem("copy", "float32", 1, 1)),
    ):
        with pytest.raises(Unsupported, match=f"the peer {name} has no call for {problem.op}"):
            binder_of(peers, name, problem)


def test_back_ends_name_only_known_dtypes_and_share_no_suffix():
    assert {name for each in BACKENDS.values() for name in each.type_names} == set(DTYPES)
    suffixes = [suffix for each in BACKENDS.values() for suffix in each.suffixes]
    assert len(suffixes) == len(set(suffixes))
    assert {Path(each.source).suffix for each in builtin_variants() if each.source} <= set(suffixes)


def test_third_operand_of_another_op_keeps_its_dtype_and_a_reference_of_another_is_refused(monkeypatch):
    class Sum(Op):
        def shapes(self, problem):
            return dict.fromkeys("abc", (problem.m, problem.n))

        def reference(self, problem, inputs):
            return Reference(inputs["a"] + inputs["b"])

    monkeypatch.setitem(OPS, "sum", Sum())
    problem, ones = Problem("sum", "uint8", 2, 2), np.ones((2, 2), np.uint8)
    assert compute_reference(problem, {"a": ones, "b": ones}).expected.dtype == problem.output.element
    with pytest.raises(TypeError, match="the reference of sum is int64"):
        compute_reference(problem, {"a": ones, "b": ones.astype(np.int64)})
