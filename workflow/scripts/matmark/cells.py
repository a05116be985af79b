"""Keeping text from becoming a formula when a CSV file is opened in a spreadsheet."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def protect(text: str) -> str:
    """Puts an apostrophe before a would-be formula, and before one that is already protected."""
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell
