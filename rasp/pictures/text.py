"""Values and names as short, visible text. Each format escapes the result in its own way."""

from __future__ import annotations


def printable(text: str) -> str:
    """Control, direction and other invisible characters are written as Python writes them."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def cell(value: object) -> str:
    """Booleans are 1 and 0, as in the papers. None is a fault."""
    if isinstance(value, str):
        return printable(value).replace(" ", "␣") or '""'
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, int):
        # Python refuses to write very long integers in decimal.
        return str(int(value)) if value.bit_length() <= 1024 else f"{'-' * (value < 0)}≈2^{value.bit_length() - 1}"
    return "?" if value is None else cell(str(value))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
