"""What can become of a row. docs/method.md explains each status."""

from typing import Literal

Status = Literal["ok", "skipped", "unsupported", "wrong", "crashed", "timeout", "build_error"]
FAILED_STATUSES: tuple[Status, ...] = ("wrong", "crashed", "timeout", "build_error")
