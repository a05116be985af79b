"""A row's id depends on all that can change its figures, and on nothing else."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from runs import ROOT, write_c_kernel

PACKAGE = "workflow/scripts/matmark"
ROWS = {f"{api} {op}" for api in ("cpu", "vulkan") for op in ("gemm", "transpose")} | {"cpu mine"}
CPU, VULKAN = ({row for row in ROWS if row.startswith(api)} for api in ("cpu", "vulkan"))
PRODUCTS = {"cpu gemm", "vulkan gemm", "cpu mine"}
STATEMENT = "\nEDITED = 1\n"

# Each edit appends to a file, and names the rows whose ids it must change.
EDITS = {
    "comment": (f"{PACKAGE}/measure/loop.py", "\n# a remark\n", set()),
    "docstring": (f"{PACKAGE}/ops/gemm.py", '\n"""A remark."""\n', set()),
    "reader": (f"{PACKAGE}/matrices/matrix_files.py", STATEMENT, set()),
    "message": (f"{PACKAGE}/documents.py", STATEMENT, set()),
    "diagnosis": (f"{PACKAGE}/measure/reruns.py", STATEMENT, set()),
    "report": (f"{PACKAGE}/report/page.py", STATEMENT, set()),
    "tables": (f"{PACKAGE}/pipeline/tables.py", STATEMENT, set()),
    "config": (f"{PACKAGE}/config/load.py", STATEMENT, set()),
    "third back end": (f"{PACKAGE}/backends/cuda/session.py", STATEMENT, set()),
    "third op": (f"{PACKAGE}/ops/probes.py", STATEMENT, set()),
    "declaration's comment": (f"{PACKAGE}/backends/cpu/backend.yaml", "\n# a remark\n", set()),
    "descriptor's comment": ("mine/mine.yaml", "\n# a remark\n", set()),
    "launcher's comment": ("mine/launch.py", "\n# a remark\n", set()),
    "flush's size": (f"{PACKAGE}/backends/drivers.py", STATEMENT, VULKAN),
    "eviction": (f"{PACKAGE}/backends/cpu/evict.c", "\nint edited;\n", CPU),
    "timing loop": (f"{PACKAGE}/measure/loop.py", STATEMENT, ROWS),
    "generator": (f"{PACKAGE}/problems/generate.py", STATEMENT, ROWS),
    "verifier": (f"{PACKAGE}/problems/verify.py", STATEMENT, ROWS),
    "sharing of workers": (f"{PACKAGE}/pipeline/measuring.py", STATEMENT, ROWS),
    "recipe": (f"{PACKAGE}/catalog/recipe.py", STATEMENT, ROWS),
    "op": (f"{PACKAGE}/ops/gemm.py", STATEMENT, PRODUCTS),
    "reference": (f"{PACKAGE}/ops/product_reference.py", STATEMENT, PRODUCTS),
    "header": ("mine/common.h", "\n#define EDITED\n", {"cpu mine"}),
    "descriptor": ("mine/mine.yaml", "\nrequires: [m > 0]\n", {"cpu mine"}),
    "launcher's helper": ("mine/helper.py", STATEMENT, {"cpu mine"}),
}
LAUNCHER = """
from . import helper

def passes(call):
    return [call.kernel("mine.c", "gemm", args=["m", "n", "k", "a", "b", "c"])]
"""
# Each edit is tried in a fork, which has imported all and has read no file's text yet.
SCRIPT = """
import ast, json, os, sys
from functools import cache
from pathlib import Path
from made_up_nodes import gpu, processor
from matmark.config.load import load_config
from matmark.pipeline import code
from matmark.pipeline.rows import rows_of

def ids(config, catalog):
    return {
        f"{device.backend} {each.name}": row.id
        for device in (processor("cpu:0"), gpu("vulkan:0", 0))
        for each in config.experiments
        for row in rows_of(each, catalog, "local", device, 1, config.settings)
    }

plain = {"op": "gemm", "dtype": "float32", "shapes": [64], "variants": ["tiled"]}
entries = [{"name": "gemm"}, {"name": "transpose", "op": "transpose"}, {"name": "mine", "variants": ["mine"]}]
given = {"kernel_dirs": ["mine"], "experiments": [plain | each for each in entries]}
loaded = load_config(given)
ast.parse, ast.dump = cache(ast.parse), cache(ast.dump)  # by the text, so that no fork parses all again
for file in Path("workflow").rglob("*.py"):
    ast.dump(code._syntax.__wrapped__(file), annotate_fields=False)
for file, text in json.loads(sys.argv[1]):
    original = Path(file).read_text()
    Path(file).write_text(original + text)
    if not os.fork():
        print(json.dumps(ids(*(load_config(given) if file.endswith("mine.yaml") else loaded))), flush=True)
        os._exit(0)
    os.wait()
    Path(file).write_text(original)
"""


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """For each edit of a copy of the checkout, the rows whose ids differ."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("workflow", "config", "kernels", "shaders"):
        shutil.copytree(ROOT / name, copy / name)
    write_c_kernel(copy / "mine", "mine", launcher="launch.py")
    (copy / "mine/launch.py").write_text(LAUNCHER)
    (copy / "mine/helper.py").touch()
    edits = [("mine/helper.py", ""), *(edit[:2] for edit in EDITS.values())]
    environment = os.environ | {"PYTHONPATH": f"{copy}/workflow/scripts{os.pathsep}{ROOT}/tests"}
    command = [sys.executable, "-c", SCRIPT, json.dumps(edits)]
    printed = subprocess.check_output(command, cwd=copy, env=environment, text=True)
    before, *afters = map(json.loads, printed.splitlines())
    assert set(before) == ROWS
    return {
        name: {row for row in ROWS if after[row] != before[row]}
        for name, after in zip(EDITS, afters, strict=True)
    }


@pytest.mark.xdist_group("row ids")
@pytest.mark.parametrize("edit", EDITS)
def test_edit_changes_the_ids_of_just_the_rows_that_run_the_code(changed, edit):
    assert changed[edit] == EDITS[edit][2]
