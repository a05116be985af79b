"""Quantities as people read them."""

_PREFIXES = ("", "k", "M", "G", "T", "P")


def with_prefix(value: float, unit: str) -> str:
    """Three significant digits and a decimal prefix: 51.2 GB."""
    power = 0
    while value >= 999.5 and power < len(_PREFIXES) - 1:
        value, power = value / 1000, power + 1
    return f"{value:.3g} {_PREFIXES[power]}{unit}"


def format_rate(value: float, unit: str) -> str:
    """Tera is the largest prefix, as in vendors' data sheets: 1,270 TFLOP/s."""
    return f"{value / 1e12:,.0f} T{unit}" if value >= 999.5e12 else with_prefix(value, unit)


def format_bytes(size_bytes: float) -> str:
    return with_prefix(size_bytes, "B")


def format_seconds(seconds: float) -> str:
    if seconds >= 999.5:
        return f"{seconds:,.0f} s"
    for scale, unit in ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if seconds >= 0.9995 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"
