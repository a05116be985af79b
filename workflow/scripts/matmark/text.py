"""Text for people to read, whatever a user's name or a compiler's message holds."""

import re
from collections.abc import Iterable


def printable(text: str) -> str:
    """Without the control characters that steer a terminal or break XML. Lines stay lines."""
    if text.isprintable():
        return text
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text)
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shorten(text: str, length: int) -> str:
    text = one_line(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def abridge(text: str, length: int) -> str:
    """Cuts from the middle, for names that differ at their ends."""
    text, half = one_line(text), (length - 1) // 2
    return text if len(text) <= length else f"{text[: length - 1 - half]}…{text[-half:]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(words: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, without repeats."""
    items = list(dict.fromkeys(words))
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
