"""Kernel sources together with the files that they include."""

import re
from pathlib import Path

from matmark.errors import BuildError
from matmark.files import fingerprint

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)".*$', re.MULTILINE)
_LINE_MARKER = re.compile(r'#line (\d+) "(.*)"')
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
    return _inline(source.resolve(), ())


def origin_of_line(inlined: str, line: int) -> str:
    """`file:line` for a line of an inlined text, for the compilers that ignore `#line`. Empty if it has none."""
    lines = inlined.split("\n")[: line - 1]
    for distance, text in enumerate(reversed(lines)):
        if marker := _LINE_MARKER.fullmatch(text):
            return f"{marker[2]}:{int(marker[1]) + distance}"
    return ""


def _inline(path: Path, open_files: tuple[Path, ...]) -> str:
    if path in open_files:
        return ""
    text, once = _PRAGMA_ONCE.subn("", read_source(path))
    quoted = '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'

    def expand(include: re.Match[str]) -> str:
        included = (path.parent / include[1]).resolve()
        if not included.is_file():
            return include[0]  # a system header, or a mistake that the compiler will name
        next_line = text.count("\n", 0, include.start()) + 2
        return f"{_inline(included, (*open_files, path))}\n#line {next_line} {quoted}"

    expanded = f"#line 1 {quoted}\n{_INCLUDE.sub(expand, text)}"
    if not once:
        return expanded
    # Only the compiler knows which of the copies lies in a branch that is taken.
    guard = f"MATMARK_ONCE_{fingerprint(str(path))}"
    return f"#ifndef {guard}\n#define {guard}\n{expanded}\n#endif"
