"""The failures that matmark expects. Anything else is a bug, and keeps its traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A config, descriptor or matrix file is at fault. The message names the place and the way out."""


@contextmanager
def placing(place: str) -> Iterator[None]:
    """Puts `place` before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{error}") from None


class Unavailable(Exception):
    """A back end lacks its driver or binding. The message is one line."""


class Unsupported(Exception):
    """This variant cannot take this case on this device, and is not expected to."""


class BuildError(Exception):
    """A kernel did not compile or link. The message holds the compiler's words."""


class WrongResult(Exception):
    """What a function returned cannot be its output, whatever its values."""


class DeviceError(Exception):
    """The driver reported a fault while allocating, copying or launching."""
