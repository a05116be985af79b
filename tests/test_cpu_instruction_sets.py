"""The CPU kernels on instruction sets other than this machine's best: NEON under qemu, AVX2 and SSE2."""

import platform
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from matmark.backends import host
from matmark.backends.cpu import compiler, session
from matmark.catalog.launch import Buffer
from matmark.catalog.recipe import make_recipe
from matmark.measure.workspace import Workspace
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from matmark.problems.verify import tolerance_for, verify
from support import builtin, builtin_variants, device_of, make_case

ARM_GCC, ARM_OBJDUMP = "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
# Arm's calling convention keeps whole numbers and floats apart, so one signature fits every kernel.
CALLER = """\
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int count, char** words) {
    long w[10] = {0}, *whole = w;
    union { long bits; double value; } f[2] = {0}, *floating = f;
    for (int i = 3; i < count; i++) {
        char* rest;
        const long number = strtoul(words[i] + 1, &rest, 10);
        if (words[i][0] == 'f') floating++->bits = number;
        else if (*rest == 0) *whole++ = number;
        else {
            const int file = open(rest, O_RDWR);
            *whole++ = number + (long)mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        }
    }
    void (*kernel)(double, double, ...) = dlsym(dlopen(words[1], RTLD_NOW), words[2]);
    kernel(f[0].value, f[1].value, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]);
}
"""


class ArmSession(session.CpuSession):
    """Its memory is in files, which the emulated process maps."""

    def __init__(self, caller, folder):
        super().__init__(2)
        self._caller, self._folder = caller, folder

    def allocate(self, size_bytes, managed=False):
        path = self._folder / f"memory{len(list(self._folder.iterdir()))}"
        return np.memmap(path, np.uint8, "w+", shape=size_bytes)

    def bind(self, passes, regions):
        def word(arg):
            if isinstance(arg, Buffer):
                return f"p{regions[arg.name].offset_bytes}{regions[arg.name].memory.filename}"
            return f"{arg.dtype.kind}{arg.view(f'u{arg.itemsize}')}"

        commands = (
            [*QEMU, self._caller, compiler.build_library(x.source, x.defines), x.entry, *map(word, x.args)]
            for x in passes
        )
        return session.CpuLaunch([partial(subprocess.run, command, check=True) for command in commands])


@pytest.fixture(scope="module")
def arm_caller(tmp_path_factory):
    if missing := [name for name in (ARM_GCC, ARM_OBJDUMP, QEMU[0]) if not shutil.which(name)]:
        pytest.skip(f"no {missing[0]}: apt install gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user")
    path = tmp_path_factory.mktemp("arm") / "caller"
    subprocess.run([ARM_GCC, "-x", "c", "-", "-o", path], input=CALLER, text=True, check=True)
    return path


@pytest.fixture
def arm(arm_caller, monkeypatch, tmp_path):
    monkeypatch.setenv("CC", ARM_GCC)
    found = compiler.find_compiler.__wrapped__()
    assert found.vector_extension == "NEON" and "-fopenmp" in found.options
    monkeypatch.setattr(compiler, "find_compiler", lambda: found)
    return ArmSession(arm_caller, tmp_path)


def recipe_for(variant, case):
    device = device_of("cpu")
    return make_recipe(variant, case.problem, device, variant.default_params(case.problem, device), 2)


def assert_right(opened, variant, case):
    inputs = generate_inputs(case)
    with Workspace(opened, recipe_for(variant, case), inputs) as space:
        space.reset()
        space.launch.run()
        output = case.problem.output.matrix_of(space.download_output())
        assert space.damage() == ""
    reference = compute_reference(case.problem, inputs)
    tolerance = tolerance_for(case, None, reference.is_exact, True)
    assert verify(case.problem, output, reference, tolerance).mismatch == ""


def cases_for(op, dtype):
    """With ragged edges, on several threads. A large transpose has streaming stores where there are any."""
    if op == "gemm":
        return [make_case(op, dtype, 13, 70, 530, alpha=2, beta=3)]
    shapes = [(261, 261)] if op == "transpose_inplace" else [(131, 261), (528, 531)]
    return [make_case(op, dtype, *shape) for shape in shapes]


KERNELS = [
    (variant.op, variant.name, "float32")
    for variant in builtin_variants()
    if variant.backend == "cpu" and variant.source and variant.op != "peak"
]
VECTORIZED = [("gemm", "packed", "uint32"), ("transpose", "vectorized", "float64")]


@pytest.mark.parametrize(("op", "name", "dtype"), [*KERNELS, *VECTORIZED, ("gemm", "packed", "float16")])
def test_kernel_is_right_on_arm(arm, op, name, dtype):
    for case in cases_for(op, dtype):
        assert_right(arm, builtin("cpu", op, name), case)


def test_neon_micro_kernel_keeps_its_sums_in_registers(arm):
    (each,) = recipe_for(builtin("cpu", "gemm", "packed"), *cases_for("gemm", "float32")).passes
    listing = subprocess.check_output([ARM_OBJDUMP, "-d", compiler.build_library(each.source, each.defines)])
    function = re.search(r"<multiply_slivers[\w.]*>:\n(.*?)\n\n", listing.decode(), re.DOTALL)[1]
    lines = {int(line.split(":")[0], 16): line for line in function.splitlines()}
    jumps = {at: re.search(r"\t(?:b\.\w+\t|cbnz\t\w+, )(\w+) <", line) for at, line in lines.items()}
    loops = [range(int(jump[1], 16), at, 4) for at, jump in jumps.items() if jump]
    bodies = ["\n".join(lines[at] for at in loop) for loop in loops]
    innermost = min((body for body in bodies if body.count("\tfmla\t") >= 24), key=len)
    assert not re.search(r"\t(st[rp1]|stur|mov\tv)|\[sp", innermost), innermost


def test_arm_builds_the_eviction(arm):
    assert compiler.build_library(Path(session.__file__).with_name("evict.c"), {}).stat().st_size


@pytest.mark.parametrize(
    ("op", "name", "dtype"), [("gemm", "packed", "float32"), ("transpose", "vectorized", "float32")]
)
@pytest.mark.parametrize(("architecture", "extension"), [("x86-64", "SSE2"), ("haswell", "AVX2")])
def test_kernel_is_right_on_older_x86(monkeypatch, architecture, extension, op, name, dtype):
    native = compiler.find_compiler()
    if not native or platform.machine() != "x86_64" or extension.lower() not in host.cpuinfo("flags"):
        pytest.skip(f"this machine cannot build and run {extension}")
    command = tuple(option.replace("native", architecture) for option in native.command)
    monkeypatch.setattr(compiler, "find_compiler", lambda: compiler.Compiler(command, {}))
    for case in cases_for(op, dtype):
        assert_right(session.CpuSession(2), builtin("cpu", op, name), case)
