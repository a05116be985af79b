"""Kernel sources together with the files that they include."""

import re
from pathlib import Path

from matmark.errors import BuildError
from matmark.files import fingerprint

BACKEND_OF_SUFFIX = {".cu": "cuda", ".cl": "opencl", ".comp": "vulkan", ".c": "cpu"}

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)".*$', re.MULTILINE)
_PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b.*$", re.MULTILINE)


def read_source(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise BuildError(f"{path}: {error.strerror}") from None


def source_files(source: Path) -> dict[Path, str]:
    """The text of `source` and of all that it includes by a quoted, relative name."""
    found: dict[Path, str] = {}
    waiting = [source.resolve()]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found[path] = read_source(path)
            included = ((path.parent / name).resolve() for name in _INCLUDE.findall(found[path]))
            waiting += [each for each in included if each.is_file()]
    return found


def source_fingerprint(source: Path) -> str:
    return fingerprint(list(source_files(source).values()))


def inline_includes(source: Path) -> str:
    """One text for a run-time compiler. `#line` keeps its messages pointing at the author's files."""
    return _inline(source.resolve(), (), set())


def _inline(path: Path, open_files: tuple[Path, ...], seen_once: set[Path]) -> str:
    if path in open_files or path in seen_once:
        return ""
    text, once = _PRAGMA_ONCE.subn("", read_source(path))
    if once:
        seen_once.add(path)
    quoted = '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'

    def expand(include: re.Match[str]) -> str:
        included = (path.parent / include[1]).resolve()
        if not included.is_file():
            return include[0]  # a system header, or a mistake that the compiler will name
        next_line = text.count("\n", 0, include.start()) + 2
        return f"{_inline(included, (*open_files, path), seen_once)}\n#line {next_line} {quoted}"

    return f"#line 1 {quoted}\n{_INCLUDE.sub(expand, text)}"
