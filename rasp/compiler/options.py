"""Checks what the user asks of the compiler."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.transformer.floats import FLOAT_FORMATS, FloatFormat
from rasp.words import Atom, TokenSet

_LONGEST = 10**18


def attention_kind(attention: object) -> str:
    if attention not in ("hard", "unique", "average", "softmax"):
        raise RaspError(f'attention is "unique", "average", "hard" or "softmax", not {attention!r}')
    return str(attention)


def is_realistic(style: object, seed: object, width: object) -> bool:
    if style not in ("minimal", "realistic"):
        raise RaspError(f'style is "minimal" or "realistic", not {style!r}')
    if style == "minimal" and (seed != 0 or width is not None):
        raise RaspError("`seed` and `width` are options of the realistic style", hint='add style="realistic"')
    return style == "realistic"


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise RaspError(f"{name} is a whole number, {least} or more, not {value!r}")
    return int(value)


def float_format(dtype: Any) -> FloatFormat:
    for name, floats in FLOAT_FORMATS.items():
        if dtype in (name, np.dtype(name), np.dtype(name).type) if not isinstance(dtype, str) else dtype == name:
            return floats
    raise RaspError(f'dtype is "float32" or "float64", not {dtype!r}')


def stated_length(max_len: object) -> int | None:
    if max_len is None:
        return None
    if isinstance(max_len, float) and max_len.is_integer():
        max_len = int(max_len)
    if isinstance(max_len, bool) or not isinstance(max_len, Integral) or int(max_len) < 1:
        raise RaspError(f"max_len is a whole number, 1 or more, not {max_len!r}")
    if int(max_len) > _LONGEST:
        raise RaspError(f"max_len is at most {_LONGEST:,}", hint="leave it out for the longest that can be guaranteed")
    return int(max_len)


def chosen_alphabet(built: Built, alphabet: object) -> tuple[Atom, ...]:
    """A string is one symbol for each character. A symbol that the program declares keeps its declared type."""
    if alphabet is None:
        if not built.alphabet:
            raise RaspError(
                "compiling needs an alphabet",
                hint='add a line such as @alphabet "a", "b" to the program, or pass one, as in --alphabet a b',
            )
        return built.alphabet
    if not isinstance(alphabet, Iterable):
        raise RaspError(f"the alphabet is a string or a list of tokens, not {alphabet!r}")
    given = sorted(alphabet, key=str) if isinstance(alphabet, set | frozenset) else list(alphabet)
    symbols = [symbol.item() if isinstance(symbol, np.generic) else symbol for symbol in given]
    for symbol in symbols:
        if not isinstance(symbol, Atom):
            raise RaspError(f"{symbol!r} in the alphabet is not a string or a number")
        if symbol != symbol:
            raise RaspError(f"{symbol!r} cannot be a token of the alphabet")
    if not symbols:
        raise RaspError("the alphabet is empty")
    declared = TokenSet(built.alphabet or ())
    return TokenSet(declared.token(symbol) if symbol in declared else symbol for symbol in symbols).tokens


def chosen_output(built: Built, output: object) -> Binding:
    if not isinstance(output, str | None):
        hint = "a model has one output; compile once for each" if isinstance(output, Iterable) else None
        raise RaspError(f"`output` is the name of a sequence, not {type(output).__name__}", hint=hint)
    return built.select(output)
