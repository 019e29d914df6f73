"""What each operator means on single values, and the kinds that it can give."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product, starmap
from typing import Any

from rasp.graph.nodes import Kind, Lookup, Op
from rasp.words import Atom, show

MAX_INTEGER_BITS = 1 << 16
MAX_STRING_LENGTH = 1 << 20

COMPARISONS = frozenset({Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE})
NEGATED = {Op.EQ: Op.NE, Op.NE: Op.EQ, Op.LT: Op.GE, Op.GE: Op.LT, Op.GT: Op.LE, Op.LE: Op.GT}
MIRRORED = {Op.EQ: Op.EQ, Op.NE: Op.NE, Op.LT: Op.GT, Op.GT: Op.LT, Op.LE: Op.GE, Op.GE: Op.LE}
ON_INTEGERS = COMPARISONS | {Op.ADD, Op.SUB, Op.MUL, Op.FLOORDIV, Op.MOD, Op.NEG, Op.MIN, Op.MAX}


class Fault(Exception):
    """An operator has no value on these arguments. The message names the cause."""


def evaluate(op: Op, args: Sequence[Atom], table: Lookup | None = None) -> Atom:
    if table is not None:
        return _has_key(table, args[0]) if op is Op.IN else _look_up(table, args[0])
    try:
        result: Atom = _MEANINGS[op](*args)
    except ZeroDivisionError:
        raise Fault("division by zero") from None
    except OverflowError:
        raise Fault(f"the result of `{op}` is too large for a number") from None
    except (TypeError, ValueError):
        raise Fault(f"`{op}` does not apply to {' and '.join(map(_brief, args))}") from None
    if isinstance(result, str):
        _limit_string(len(result))
    elif isinstance(result, int) and result.bit_length() > MAX_INTEGER_BITS:
        _limit_integer(result.bit_length())
    return result


def integer_results(op: Op, choices: Sequence[Sequence[Atom]]) -> set[Atom]:
    """All that `evaluate` gives for one of ON_INTEGERS, on integers too small to meet a limit. It is much faster."""
    if op in (Op.ADD, Op.SUB):
        left, right = (list(map(int, values)) for values in choices)
        if max(left) - min(left) + max(right) - min(right) < len(left) * len(right):
            return _sums(left, right if op is Op.ADD else [-value for value in right])
    if op in (Op.FLOORDIV, Op.MOD):
        choices = [choices[0], list(filter(None, choices[1]))]
    meaning = {Op.MUL: operator.mul, Op.MOD: operator.mod}.get(op, _MEANINGS[op])
    return set(starmap(meaning, product(*choices)))


def _sums(left: list[int], right: list[int]) -> set[Atom]:
    """A set of integers is the bits of one long number, and adding to each of them is a shift."""
    few, many = sorted((left, right), key=len)
    low, other_low = min(many), min(few)
    bits, sums = sum(1 << value - low for value in set(many)), 0
    for value in few:
        sums |= bits << value - other_low
    return {total for total, bit in enumerate(reversed(f"{sums:b}"), low + other_low) if bit == "1"}


def _brief(value: Atom) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    return show(value[:40] + "..." if isinstance(value, str) and len(value) > 40 else value)


def _limit_string(length: int) -> None:
    if length > MAX_STRING_LENGTH:
        raise Fault(f"the string would be longer than the limit of {MAX_STRING_LENGTH:,} characters")


def _limit_integer(bits: int) -> None:
    if bits > MAX_INTEGER_BITS:
        raise Fault(f"the integer would be larger than the limit of {MAX_INTEGER_BITS:,} bits")


def _has_key(table: Lookup, key: Atom) -> bool:
    """A NaN equals no key, though Python's `in` would find the very same object."""
    return key in table.entries and key == key


def _look_up(table: Lookup, key: Atom) -> Atom:
    if _has_key(table, key):
        return table.entries[key]
    if table.size is None:
        raise Fault(f"the dict has no key {_brief(key)}")
    raise Fault(f"{_brief(key)} is not an index into {table.size} items")


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _multiply(left: Any, right: Any) -> Any:
    if isinstance(left, str) == isinstance(right, str):
        return left * right
    text, times = (left, right) if isinstance(left, str) else (right, left)
    _limit_string(len(text) * times)
    return text * _whole(times)


def _modulo(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        # A printf width would allocate before the result could be measured.
        for conversion in left.split("%")[1:]:
            width = conversion[: len(conversion) - len(conversion.lstrip("#-+ .0123456789"))]
            for digits in width.lstrip("#-+ ").split("."):
                _limit_string(int(digits or 0))
    return left % right


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and exponent > 0 and abs(base) > 1:
        _limit_integer((base.bit_length() - 1) * exponent)
    result = base**exponent
    if isinstance(result, complex):
        raise Fault(f"{_brief(base)} ^ {_brief(exponent)} is not a real number")
    return result


def _character(text: Any, index: Any) -> Any:
    try:
        return text[_whole(index)]
    except IndexError:
        raise Fault(f"{_brief(text)} has no character at index {_brief(index)}") from None


_MEANINGS: dict[Op, Callable[..., Any]] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: _multiply,
    Op.DIV: operator.truediv,
    Op.FLOORDIV: operator.floordiv,
    Op.MOD: _modulo,
    Op.POW: _power,
    Op.NEG: operator.neg,
    Op.EQ: operator.eq,
    Op.NE: operator.ne,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.AND: lambda left, right: bool(left and right),
    Op.OR: lambda left, right: bool(left or right),
    Op.NOT: operator.not_,
    Op.IF: lambda condition, then, otherwise: then if condition else otherwise,
    Op.TRUTH: bool,
    Op.INDICATOR: lambda value: int(bool(value)),
    Op.MIN: lambda left, right: left if left < right else right,
    Op.MAX: lambda left, right: left if left > right else right,
    Op.ROUND: round,
    Op.INDEX: _character,
    Op.STR: str,
    Op.INT: int,
    Op.FLOAT: float,
}

_FIXED_KINDS = {
    **dict.fromkeys([*COMPARISONS, Op.AND, Op.OR, Op.NOT, Op.TRUTH, Op.IN], Kind.BOOL),
    **dict.fromkeys([Op.INDICATOR, Op.ROUND, Op.INT], Kind.INT),
    **dict.fromkeys([Op.DIV, Op.FLOAT], Kind.FLOAT),
    **dict.fromkeys([Op.INDEX, Op.STR], Kind.STR),
}


def result_kind(op: Op, kinds: Sequence[Kind], table: Lookup | None = None) -> Kind:
    """`Kind.NONE` where every position is a fault."""
    if op in _FIXED_KINDS:
        return _FIXED_KINDS[op]
    if table is not None:
        return table.kind
    return _computed_kind(op, *kinds)


@cache
def _computed_kind(op: Op, *kinds: Kind) -> Kind:
    if op is Op.IF:
        return kinds[1] | kinds[2]
    if op in (Op.MIN, Op.MAX):
        return kinds[0] | kinds[1]
    result = Kind.NONE
    if all(kind & Kind.WHOLE for kind in kinds):
        result |= Kind.INT | Kind.FLOAT if op is Op.POW else Kind.INT
    if all(kind & Kind.NUMBER for kind in kinds) and any(kind & Kind.FLOAT for kind in kinds):
        result |= Kind.FLOAT
    strings = [Kind.STR in kind for kind in kinds]
    if (op is Op.ADD and all(strings)) or (op is Op.MUL and any(strings)) or (op is Op.MOD and strings[0]):
        result |= Kind.STR
    return result
