"""The CPU kernels on instruction sets other than this machine's best: NEON, AVX2, SSE2, VNNI and AMX."""

import platform
import re
import shutil
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from matmark.backends import host
from matmark.backends.cpu import compiler, session
from matmark.catalog.launch import Buffer
from matmark.catalog.recipe import make_recipe
from matmark.measure.workspace import Workspace
from matmark.problems.case import Values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from matmark.problems.verify import tolerance_for, verify
from moduli import PRIME_32, cases_for_moduli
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
    long w[18] = {0}, *whole = w;
    union { long bits; double value; } f[3] = {0}, *floating = f;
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
    void (*kernel)(double, double, double, ...) = dlsym(dlopen(words[1], RTLD_NOW), words[2]);
    kernel(f[0].value, f[1].value, f[2].value, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
           w[11], w[12], w[13], w[14], w[15], w[16], w[17]);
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
    device_of("cpu")  # which other tests share, so it must be found with this machine's compiler
    monkeypatch.setenv("CC", ARM_GCC)
    found = compiler.find_compiler.__wrapped__()
    assert found.vector_extension == "NEON" and "-fopenmp" in found.options
    monkeypatch.setattr(compiler, "find_compiler", lambda: found)
    return ArmSession(arm_caller, tmp_path)


def recipe_for(variant, case, threads=2, **params):
    device = device_of("cpu")
    device = replace(device, features=device.features | set(variant.features))
    return make_recipe(
        variant, case.problem, device, variant.default_params(case.problem, device) | params, threads
    )


def assert_right(opened, variant, case, **choices):
    inputs = generate_inputs(case)
    with Workspace(opened, recipe_for(variant, case, **choices), inputs) as space:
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
    if variant.backend == "cpu" and variant.source and "float32" in variant.dtypes
]
VECTORIZED = [("gemm", "packed", "uint32"), ("transpose", "vectorized", "float64")]


@pytest.mark.parametrize(("op", "name", "dtype"), [*KERNELS, *VECTORIZED, ("gemm", "packed", "float16")])
@pytest.mark.slow
def test_kernel_is_right_on_arm(arm, op, name, dtype):
    for case in cases_for(op, dtype):
        assert_right(arm, builtin("cpu", op, name), case)


@pytest.mark.slow
def test_products_in_blocks_are_right_on_arm(arm):
    assert_right(arm, builtin("cpu", "gemm", "packed"), *cases_for("gemm", "float32"), SHARED=1)
    case = make_case("gemm", "uint32", 13, 70, 530, alpha=2, beta=3, modulus=PRIME_32)
    assert_right(arm, builtin("cpu", "gemm", "modular"), case)


@pytest.mark.slow
def test_neon_micro_kernel_keeps_its_sums_in_registers(arm):
    (each,) = recipe_for(builtin("cpu", "gemm", "packed"), *cases_for("gemm", "float32"), SHARED=1).passes
    listing = subprocess.check_output([ARM_OBJDUMP, "-d", compiler.build_library(each.source, each.defines)])
    function = re.search(r"<multiply_slivers[\w.]*>:\n(.*?)\n\n", listing.decode(), re.DOTALL)[1]
    lines = {int(line.split(":")[0], 16): line for line in function.splitlines()}
    jumps = {at: re.search(r"\t(?:b\.\w+\t|cbnz\t\w+, )(\w+) <", line) for at, line in lines.items()}
    loops = [range(int(jump[1], 16), at, 4) for at, jump in jumps.items() if jump]
    bodies = ["\n".join(lines[at] for at in loop) for loop in loops]
    innermost = min((body for body in bodies if body.count("\tfmla\t") >= 24), key=len)
    assert not re.search(r"\t(st[rp1]|stur|mov\tv)|\[sp", innermost), innermost


@pytest.mark.slow
def test_arm_builds_the_eviction(arm):
    assert compiler.build_library(Path(session.__file__).with_name("evict.c"), {}).stat().st_size


@pytest.mark.parametrize(
    ("op", "name", "dtype"), [("gemm", "packed", "float32"), ("transpose", "vectorized", "float32")]
)
@pytest.mark.parametrize(("architecture", "extension"), [("x86-64", "SSE2"), ("haswell", "AVX2")])
@pytest.mark.slow
def test_kernel_is_right_on_older_x86(monkeypatch, architecture, extension, op, name, dtype):
    native = compiler.find_compiler()
    if not native or platform.machine() != "x86_64" or extension.lower() not in host.cpuinfo("flags"):
        pytest.skip(f"this machine cannot build and run {extension}")
    command = tuple(option.replace("native", architecture) for option in native.command)
    monkeypatch.setattr(compiler, "find_compiler", lambda: compiler.Compiler(command, {}))
    for case in cases_for(op, dtype):
        assert_right(session.CpuSession(2), builtin("cpu", op, name), case)


@pytest.fixture
def emulating(monkeypatch):
    """A session that runs VNNI and AMX: as they are where the processor has both, and otherwise in C."""
    native = compiler.find_compiler()
    if not native or "__AVX2__" not in native.macros:
        pytest.skip("this machine cannot build and run AVX2")
    if not {"vnni", "amx"} <= device_of("cpu").features:
        command = (*native.command, "-include", str(Path(__file__).with_name("emulated_x86.h")))
        monkeypatch.setattr(compiler, "find_compiler", lambda: replace(native, command=command))
    return session.CpuSession(2)


def slowly(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("name", "a", "b", "layout"),
    [
        ("vnni", "uint32", "", "rrr"),
        ("amx", "uint64", "", "rrr"),
        *(
            slowly(name, a, b, layout)
            for name in ("vnni", "amx")
            for a, b, layout in [
                ("int32", "", "ccr"),
                ("int8", "", "rcr"),
                ("uint8", "", "crr"),
                ("uint8", "uint32", "rrr"),
                ("uint8", "uint32", "rrc"),
            ]
        ),
    ],
)
@pytest.mark.slow
def test_products_of_limbs_wrap_exactly(emulating, name, a, b, layout):
    variant, options = builtin("cpu", "gemm", name), {"dtype_b": b, "layout": layout, "alpha": 3, "beta": 5}
    largest = int(np.iinfo(a).max)
    assert_right(emulating, variant, make_case("gemm", a, 37, 70, 1100, **options))
    assert_right(
        emulating,
        variant,
        make_case("gemm", a, 2, 3, 9000, values=Values("integers", largest, largest), **options),
    )


@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
@pytest.mark.slow
def test_amx_is_right_for_any_modulus(emulating, dtype):
    for case in cases_for_moduli(dtype):
        assert_right(emulating, builtin("cpu", "gemm", "amx"), case)


@pytest.mark.parametrize("layout", ["rrr", "ccr"])
@pytest.mark.parametrize(("dtype", "threads"), [("float32", 2), ("float32", 16), ("uint64", 3), ("int64", 1)])
@pytest.mark.slow
def test_shared_blocks_meet_without_gaps(dtype, threads, layout):
    case = make_case("gemm", dtype, 261, 300, 70, layout=layout, alpha=2, beta=3)
    blocks = {"SHARED": 1, "MC": 132, "NC": 128, "KC": 32, "COLUMN_BLOCK": 64}
    assert_right(session.CpuSession(threads), builtin("cpu", "gemm", "packed"), case, **blocks)


@pytest.mark.parametrize("layout", ["rrr", slowly("ccr")])
@pytest.mark.parametrize("threads", [1, 6, 16])
@pytest.mark.slow
def test_parts_meet_without_gaps_on_any_number_of_threads(threads, layout):
    shapes = [
        (131, 67, 545),
        (8, 2100, 700),
        (64, 64, 9000),
        (700, 9, 1500),
        (1, 5000, 77),
        (5000, 1, 333),
        (1, 1, 60_000),
    ]
    for shape in shapes:
        case = make_case("gemm", "float32", *shape, layout=layout, alpha=2, beta=3)
        assert_right(session.CpuSession(threads), builtin("cpu", "gemm", "packed"), case, threads=threads)


def assert_few_lines_are_right(opened, dtype, dtype_b=""):
    """Ragged, on either side, in more than one step of lines, and with k cut among the threads or not."""
    packed, is_float = builtin("cpu", "gemm", "packed"), "float" in dtype
    for layout, (m, n, k), threads, options in [
        ("rrr", (3, 131, 1999), 6, {"alpha": 2, "beta": 3}),
        ("crr", (31, 4500, 7), 1, {}),
        ("ccc", (1100, 5, 45), 2, {"batch": 3, "values": Values("non_finite") if is_float else None}),
        ("crr", (2301, 61, 19), 2, {"alpha": 2, "beta": 3, "batch": 2}),
        ("ccr", (47, 2, 9001), 16, {}),
    ]:
        case = make_case("gemm", dtype, m, n, k, layout=layout, dtype_b=dtype_b, **options)
        assert recipe_for(packed, case, threads).passes[0].source.name == "few_lines.c"
        assert_right(opened, packed, case, threads=threads)


@pytest.mark.parametrize(
    "dtypes",
    [
        "float32",
        *map(slowly, ["float64", "float16", "bfloat16", "int8", "uint64", "uint8 uint32", "uint32 uint8"]),
    ],
)
def test_a_few_lines_times_a_large_matrix_are_right(dtypes):
    assert_few_lines_are_right(session.CpuSession(2), *dtypes.split())


@pytest.mark.slow
def test_a_few_lines_times_a_large_matrix_are_right_on_arm(arm):
    assert_few_lines_are_right(arm, "float32")


@pytest.mark.slow
def test_a_few_lines_times_a_large_matrix_are_right_in_the_widest_vectors(monkeypatch):
    """The compiler makes AVX-512's vectors of narrower ones, where the processor lacks it."""
    native = compiler.find_compiler()
    monkeypatch.setattr(
        compiler, "find_compiler", lambda: replace(native, command=(*native.command, "-D__AVX512F__"))
    )
    assert_few_lines_are_right(session.CpuSession(2), "float32")
