"""Whether an operand that is read only once should be the first to leave the L2 cache."""

from matmark.catalog.launch import Call

_MOST_CACHES = 8


def is_worth_streaming(call: Call, name: str) -> bool:
    """It then displaces nothing that must be written back. Such reads are slower, so a huge operand loses by it."""
    return call.buffers[name].size_bytes <= _MOST_CACHES * call.device.cache_bytes
