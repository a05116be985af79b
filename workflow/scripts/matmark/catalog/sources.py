"""Kernel sources together with the files that they include."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from matmark.errors import BuildError
from matmark.files import fingerprint

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)".*$', re.MULTILINE)
_ANY_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
_COMPUTED_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include\b(?![ \t]*["<])', re.MULTILINE)
_FILE_NAME = re.compile(r'(?<=")[^"\n\0]{1,200}(?=")|(?<=[(<])[\w./-]{1,200}(?=[)>])')
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".clh", ".glsl", ".inc", ".inl", ".def")
_LINE_MARKER = re.compile(r'#line (\d+) "(.*)"')
_PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b.*$", re.MULTILINE)


@dataclass(frozen=True)
class Build:
    """What goes into a kernel besides its first file and its macros."""

    further_sources: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()  # the folders of -I and -L are absolute
    libraries: tuple[str, ...] = ()

    def files(self, source: Path) -> dict[Path, str]:
        """As source_files, with the further sources and the headers that -I leads to."""
        found: dict[Path, str] = {}
        for each in (source, *self.further_sources):
            found |= source_files(each, self._folders("-I"))
        return found

    def fingerprint(self, source: Path) -> str:
        return fingerprint(list(self.files(source).values()))

    def joined(self, source: Path) -> str:
        """All the sources as one text, which changes with any header that the compiler reads itself."""
        text = "\n".join(map(inline_includes, (source, *self.further_sources)))
        return f"{text}\n// {self.fingerprint(source)}" if self._folders("-I") else text

    @property
    def library_folders(self) -> list[Path]:
        return self._folders("-L")

    def _folders(self, option: str) -> list[Path]:
        return [Path(flag.removeprefix(option)) for flag in self.flags if flag.startswith(option)]


PLAIN_BUILD = Build()


def read_source(path: Path) -> str:
    text = _text_of(path)
    if re.search("\0.\0", text):
        raise BuildError(f"{path}: it has zero bytes between its letters, as UTF-16 does. Save it as UTF-8")
    return text


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise BuildError(f"{path}: {error.strerror}") from None


def source_files(source: Path, folders: Sequence[Path] = ()) -> dict[Path, str]:
    """The text of `source`, of all that it includes by a quoted name, and of all that a macro could name.

    `folders` are searched too, for names in angle brackets as well.
    """
    found = _with_includes(source.resolve(), {}, read_source, folders)
    if _has_computed_include(found.values()):
        while candidates := sorted(_could_be_included(found, source.resolve().parent) - set(found)):
            for path in candidates:
                _with_includes(path, found, _text_of, folders)
    return found


def _with_includes(
    start: Path, found: dict[Path, str], read: Callable[[Path], str], folders: Sequence[Path]
) -> dict[Path, str]:
    waiting = [start]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found[path] = read(path)
            included = [path.parent / name for name in _INCLUDE.findall(found[path])]
            included += [folder / name for folder in folders for name in _ANY_INCLUDE.findall(found[path])]
            waiting += [each.resolve() for each in included if each.is_file()]
    return found


def _has_computed_include(texts: Iterable[str]) -> bool:
    return any(map(_COMPUTED_INCLUDE.search, texts))


def _could_be_included(found: dict[Path, str], folder: Path) -> set[Path]:
    """Only a preprocessor knows what `#include HEADER` reads. A file too many costs no more than a new build.

    These are the files that the texts name, and the headers near the source, for a name that is put together.
    """
    names = {name for text in found.values() for name in _FILE_NAME.findall(text)}
    named = [base / name for base in {path.parent for path in found} for name in names]
    near = [path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.suffix in _HEADER_SUFFIXES]
    return {path.resolve() for path in named + near if os.path.isfile(path)}  # noqa: PTH113 (it never raises)


def inline_includes(source: Path) -> str:
    """One text for a run-time compiler. `#line` keeps its messages pointing at the author's files."""
    text = _inline(source.resolve(), ())
    # The compiler reads such a header itself, and builds are kept under this text.
    return f"{text}\n// {PLAIN_BUILD.fingerprint(source)}" if _has_computed_include([text]) else text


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
