"""What each back end declares in backends/<name>/backend.yaml. It is data, so reading it loads no back end."""

from dataclasses import dataclass

import msgspec

from matmark.paths import PACKAGE


@dataclass(frozen=True)
class Backend:
    label: str
    rank: int  # where several reach one device, the lowest is preferred
    suffixes: tuple[str, ...]  # of its sources
    launch_keys: tuple[str, ...]  # which of entry, block and grid a descriptor gives
    type_names: dict[str, str]  # each dtype in its language. One that is absent is unsupported
    memories: tuple[str, ...] = ("device",)
    is_host: bool = False  # whether its kernels are functions on the host's own memory and threads
    has_host_functions: bool = False  # whether an entry without block and grid may launch its own kernels
    has_specialization: bool = False
    template_suffixes: tuple[str, ...] = ()  # of the sources that are C++


_DECLARED = {
    path.parent.name: msgspec.yaml.decode(path.read_bytes(), type=Backend)
    for path in PACKAGE.glob("backends/*/backend.yaml")
}
BACKENDS = dict(sorted(_DECLARED.items(), key=lambda item: item[1].rank))
BACKEND_OF_SUFFIX = {suffix: name for name, each in BACKENDS.items() for suffix in each.suffixes}
