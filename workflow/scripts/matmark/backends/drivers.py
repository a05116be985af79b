"""What OpenCL and Vulkan leave unsaid about a device."""

from matmark.backends.host import last_level_cache_bytes

# Upper estimates, since too small a flush would leave operands in the cache.
_GPU_CACHE_BYTES = {"discrete": 128 << 20, "virtual": 128 << 20, "integrated": 64 << 20}


def estimated_cache_bytes(kind: str) -> int:
    return _GPU_CACHE_BYTES.get(kind) or last_level_cache_bytes()


def caveat_for(api: str, kind: str, translated_to: str = "") -> str:
    if kind == "cpu":
        return f"a software {api} driver: it runs on the CPU, and says nothing about a GPU"
    if translated_to:
        return f"this driver translates {api} to {translated_to}, and its times include what that costs"
    return ""
