"""What can become of a row. docs/workflow.md lists the statuses."""

from typing import Literal

Status = Literal["ok", "skipped", "unsupported", "wrong", "crashed", "timeout", "build_error"]
FAILED_STATUSES: tuple[Status, ...] = ("wrong", "crashed", "timeout", "build_error")
