"""Taking host names, user names and absolute paths out of a run."""

import getpass
import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from matmark.paths import ROOT

# Not the slash of `op/s`, `n / TILE`, a URL or a C comment; but that of a compiler's `-I/opt/include`.
_PATH = re.compile(
    r"(?:(?<![\w./)\]*<])|(?<=\s-[IL])|(?<=file://))(?:~[\w.-]*|\.\.)?/(?=[\w.])[^\s'\"`():,;<>]+"
)
_HOME = re.compile(r"/(?:home|Users)/([^/\s'\"`:]+)")
# The project's and the vendors' own words, even where a machine or its user is called `nvidia` or `cuda`.
_VOCABULARY = frozenset(
    (
        *("backend", "kind", "name", "features", "libraries", "packages", "processor", "matrix_shapes"),
        *("op", "dtype", "values", "variants", "always", "experiment", "only", "layouts", "sweep"),
        *("baseline", "dtypes"),
    )
)


class Scrubber:
    def __init__(self, manifest: dict[str, Any]) -> None:
        texts = list(_strings(manifest))
        hosts = {str(node.get("host") or "") for node in (manifest.get("nodes") or {}).values()}
        hosts.add(socket.gethostname())
        hosts |= {host.partition(".")[0] for host in hosts if not host[:1].isdigit()}
        users = {user for text in texts for user in _HOME.findall(text)}
        with suppress(KeyError, OSError):  # a container's user may have no name
            users.add(getpass.getuser())
        self._names = dict.fromkeys(users, "user") | dict.fromkeys(hosts - {""}, "host")
        either = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True))) or "(?!)"
        self._name_pattern = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])")
        self._bases = sorted({str(ROOT), str(Path.cwd())} - {"/"}, key=len, reverse=True)
        # A pattern cannot tell where a path with spaces ends, so those that the manifest knows go first.
        whole = {PurePosixPath(text) for text in texts if text.startswith("/")} | {PurePosixPath(Path.home())}
        spaced = {str(part) for path in whole for part in (path, *path.parents) if " " in part.name}
        self._spaced = sorted(spaced, key=len, reverse=True)

    def paths(self, text: str) -> str:
        """A path in the project becomes relative to it; of any other, the last name stays."""
        for base in self._bases:
            text = re.sub(rf"(?<![\w./]){re.escape(base)}/(?=[\w.])", "", text)
        for path in self._spaced:
            text = text.replace(path, f"/{PurePosixPath(path).name.replace(' ', '_')}")
        return _PATH.sub(lambda found: PurePosixPath(found[0]).name, text)

    def text(self, text: str) -> str:
        return self._name_pattern.sub(lambda found: self._names[found[0]], self.paths(text))

    def document(self, value: Any, is_vocabulary: bool = False) -> Any:
        if isinstance(value, str):
            return self.paths(value) if is_vocabulary else self.text(value)
        if isinstance(value, list):
            return [self.document(each, is_vocabulary) for each in value]
        if not isinstance(value, dict):
            return value
        clean: dict[str, Any] = {}
        for key, each in value.items():
            name = self.text(key) if "/" in key else key
            while name in clean:  # two files of one name
                name += "'"
            clean[name] = self.document(each, is_vocabulary or key in _VOCABULARY)
        return clean


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(each)
