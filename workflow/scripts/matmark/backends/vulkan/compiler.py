"""From a pass to SPIR-V, by way of glslc and the cache."""

import re
import subprocess
from functools import cache
from pathlib import Path

from matmark.backends.build_cache import cached_build
from matmark.backends.vulkan.spirv import specialized
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.errors import BuildError, Unavailable
from matmark.paths import find_program

# A slice of a dispatch has a gl_NumWorkGroups of its own, so shaders read the whole grid's from here.
# The addresses of the buffers at the lower bindings follow it.
GRID_BINDING = 31
_GRID = [
    f"layout(binding = {GRID_BINDING}) uniform MatmarkGrid",
    f"{{ uvec3 matmark_grid; uvec2 matmark_addresses[{GRID_BINDING}]; }};",
    "#define gl_NumWorkGroups matmark_grid",
]
# Without -O, which takes seconds over unrolled loops and does nothing that drivers do not do again.
_OPTIONS = ("-fshader-stage=compute", "--target-env=vulkan1.2")
_VERSION_LINE = re.compile(r"^[ \t]*#[ \t]*version\b[\w \t]*", re.MULTILINE)
_SIZED_TYPE = re.compile(r"u?(\w+)_t")  # each has an extension of its own
# Unless asked, a driver may flush subnormals and assume that there is no Inf or NaN. GLSL has no
# words for asking, so these are SPIR-V's: a capability, an execution mode and the width of the type.
_FLOAT_CONTROLS = {
    "subnormals": (4464, 4459, 32),
    "shaderSignedZeroInfNanPreserveFloat32": (4466, 4461, 32),
    "shaderSignedZeroInfNanPreserveFloat64": (4466, 4461, 64),
}


@cache
def _glslc() -> str:
    if program := find_program("glslc"):
        return program
    raise Unavailable("there is no glslc to compile shaders. Install glslc, or conda-forge's shaderc")


@cache
def glslc_version() -> str:
    answer = subprocess.run([_glslc(), "--version"], capture_output=True, text=True, errors="replace")
    if answer.returncode or not (version := re.search(r"\d[\w.-]*", answer.stdout)):
        raise Unavailable(f"{_glslc()} does not run: {' '.join(answer.stderr.split())}")
    return version[0]


def shader_text(each: Pass, device: Device) -> str:
    body = each.build.joined(each.source)
    if not (version := _VERSION_LINE.search(body)):
        raise BuildError(f"{each.source}: a shader begins with its version. Add: #version 450")
    extensions = ["GL_EXT_spirv_intrinsics"]
    sized = (_SIZED_TYPE.fullmatch(str(each.defines.get(macro))) for macro in ("T", "T_B"))
    extensions += [f"GL_EXT_shader_explicit_arithmetic_types_{name[1]}" for name in sized if name]
    width = 64 if "DTYPE_FLOAT64" in each.defines or (not each.defines and "double" in body) else 32
    lines = [
        version[0],
        *(f"#extension {name} : require" for name in extensions),
        *(f"#define {name} {value}" for name, value in each.defines.items()),
        *(_GRID if "gl_NumWorkGroups" in body or "matmark_addresses" in body else []),
        body[: version.start()] + body[version.end() :],
        *(
            f"spirv_execution_mode(capabilities = [{capability}], {mode}, {bits});"
            for feature, (capability, mode, bits) in _FLOAT_CONTROLS.items()
            if feature in device.features and bits == width
        ),
    ]
    return "\n".join(lines) + "\n"


def shader_code(each: Pass, device: Device) -> bytes:
    code = compile_shader(shader_text(each, device), each.build.flags)
    try:
        return specialized(code, each.specialization, each.block)
    except BuildError as error:
        raise BuildError(f"{each.source}: {error}") from None


def compile_shader(text: str, flags: tuple[str, ...] = ()) -> bytes:
    def compile_to(path: Path) -> None:
        command = [_glslc(), *_OPTIONS, *flags, "-o", str(path), "-"]
        answer = subprocess.run(command, input=text.encode(), capture_output=True)
        if answer.returncode:
            words = answer.stderr.decode(errors="replace").strip()
            raise BuildError(words or f"glslc ended with status {answer.returncode}")

    return cached_build(".spv", (text, _OPTIONS + flags, glslc_version()), compile_to).read_bytes()
