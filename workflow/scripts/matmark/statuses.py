"""What can become of a row. docs/method.md explains each status."""

from typing import Literal, get_args

Status = Literal["ok", "skipped", "unsupported", "wrong", "crashed", "timeout", "build_error"]
STATUSES: tuple[Status, ...] = get_args(Status)
FAILED_STATUSES: tuple[Status, ...] = ("wrong", "crashed", "timeout", "build_error")
