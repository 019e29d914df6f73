"""Values that are only partly known, and the operators on them.

An automaton cannot hold a count, but it can hold "3 or more, and odd". Such a *vague* value stands for a set of values,
and an operator gives a set that holds every result. Often that set has one member: "3 or more" >= 2 is True, and
False and anything is False. A sequence that comes out with no vague value is exact, whatever was forgotten on the way.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import product
from typing import Any

from rasp.automata.bimachine import identity
from rasp.graph.nodes import Apply, Op
from rasp.graph.operators import COMPARISONS, evaluate
from rasp.graph.values import outcome

_MOST_OPTIONS = 32
_LARGEST = 1 << 256  # far below the size at which an integer is a fault


class _Unknown(Enum):
    ANYTHING = "any value, or a fault"


ANYTHING = _Unknown.ANYTHING


@dataclass(frozen=True)
class Span:
    """The integers from `low` to `high`, either of which may be infinite, that are `rest` plus a multiple of `step`."""

    low: Any
    high: Any
    step: int = 1
    rest: int = 0

    @staticmethod
    def of(number: int | Span) -> Span:
        return number if isinstance(number, Span) else Span(int(number), int(number), 0, int(number))


@dataclass(frozen=True)
class OneOf:
    """Two or more options. None of them is a `OneOf` itself."""

    options: tuple[Any, ...] = field(compare=False)
    identities: frozenset[Hashable]


def is_vague(value: Any) -> bool:
    return isinstance(value, Span | OneOf | _Unknown)


def is_endless(value: Any) -> bool:
    return any(isinstance(span, Span) and span.high - span.low == math.inf for span in options(value))


def is_integer(option: Any) -> bool:
    return type(option) is int or isinstance(option, Span)


def options(value: Any) -> tuple[Any, ...]:
    return value.options if isinstance(value, OneOf) else (value,)


def either(values: Iterable[Any]) -> Any:
    """What may be any of the values. Options that are not a sequence's values, such as a fold's marks, are kept."""
    distinct = {identity(option): option for value in values for option in options(value)}
    if len(distinct) > _MOST_OPTIONS:
        marks = [option for option in distinct.values() if option is None or isinstance(option, Enum)]
        rest = [option for option in distinct.values() if option is not None and not isinstance(option, Enum)]
        return either([*marks, hull(rest) if all(map(is_integer, rest)) else ANYTHING])
    found = tuple(distinct.values())
    return found[0] if len(found) == 1 else OneOf(found, frozenset(distinct))


def spanning(low: Any, high: Any, step: int = 1, rest: int = 0) -> Any:
    if any(_LARGEST < abs(number) < math.inf for number in (low, high, step)):
        return ANYTHING
    return low if low == high else Span(low, high, step, rest % step)


def hull(integers: Sequence[int | Span]) -> Any:
    spans = list(map(Span.of, integers))
    step = math.gcd(*(math.gcd(span.step, span.rest - spans[0].rest) for span in spans))
    return spanning(min(span.low for span in spans), max(span.high for span in spans), step, spans[0].rest)


def applied(node: Apply, args: Sequence[Any]) -> Any:
    """The operator's value, where None stands for a fault."""
    if not any(map(is_vague, args)):
        return None if node.strict and None in args else outcome(node, args)
    if node.op is Op.IF:
        cases = options(args[0])
        return either(case if case is None or case is ANYTHING else args[1 if case else 2] for case in cases)
    if node.op in (Op.AND, Op.OR, Op.NOT):
        args = [either([False, True, None]) if ANYTHING in options(arg) else arg for arg in args]
    rows = product(*map(options, args))
    return either(_on_spans(node, row) if any(map(is_vague, row)) else applied(node, row) for row in rows)


def _on_spans(node: Apply, args: Sequence[Any]) -> Any:
    if None in args:
        return None
    if any(arg is ANYTHING or isinstance(arg, str) or arg != arg for arg in args):
        return ANYTHING
    op, first = node.op, args[0]
    if op in COMPARISONS:
        return _compared(op, *args)
    if node.table is not None:
        keys = [key for key in node.table.entries if not isinstance(key, str) and _may_equal(first, key)]
        return either([False if op is Op.IN else None, *(evaluate(op, [key], node.table) for key in keys)])
    if op is Op.TRUTH:
        return _compared(Op.NE, first, 0)
    if op in (Op.INT, Op.ROUND):
        return first
    if op is Op.NEG:
        return arithmetic(Op.MUL, first, -1)
    return arithmetic(op, *args) if len(args) == 2 else ANYTHING


def arithmetic(op: Op, left: Any, right: Any) -> Any:
    """On two numbers, of which one or both are spans."""
    if any(not isinstance(arg, Span) and (isinstance(arg, float) or abs(arg) > _LARGEST) for arg in (left, right)):
        return ANYTHING
    one, other = Span.of(left), Span.of(right)
    match op:
        case Op.ADD:
            step = math.gcd(one.step, other.step)
            return spanning(one.low + other.low, one.high + other.high, step, one.rest + other.rest)
        case Op.SUB:
            return arithmetic(Op.ADD, one, Span(-other.high, -other.low, other.step, -other.rest))
        case Op.MUL if not one.step:
            return arithmetic(op, right, left)
        case Op.MUL if not other.step:
            ends = sorted((one.low * right, one.high * right)) if right else (0, 0)
            return spanning(ends[0], ends[1], one.step * abs(right), one.rest * right)
        case Op.MOD if not other.step and right > 0:
            step = math.gcd(one.step, right)
            rests = range(one.rest % step, right, step)
            return either(rests) if right // step <= _MOST_OPTIONS else spanning(0, right - 1, step, one.rest)
        case Op.FLOORDIV if not other.step and right > 0:
            low, high = (end // right if math.isfinite(end) else end for end in (one.low, one.high))
            return spanning(low, high, 1 if one.step % right else one.step // right, one.rest // right)
        case Op.MIN | Op.MAX if is_integer(left) and is_integer(right):
            pick = min if op is Op.MIN else max
            if one.high <= other.low or other.high <= one.low:
                return pick(left, right, key=lambda arg: (Span.of(arg).low, Span.of(arg).high))
            return spanning(pick(one.low, other.low), pick(one.high, other.high))
    return ANYTHING


def _ends(number: Any) -> tuple[Any, Any]:
    return (number.low, number.high) if isinstance(number, Span) else (number, number)


def _may_equal(left: Any, right: Any) -> bool:
    if any(isinstance(arg, float) and not arg.is_integer() for arg in (left, right)):
        return False
    one, other = Span.of(left), Span.of(right)
    overlap: bool = one.low <= other.high and other.low <= one.high
    return overlap and (one.rest - other.rest) % math.gcd(one.step, other.step) == 0


def _compared(op: Op, left: Any, right: Any) -> Any:
    (low, high), (other_low, other_high) = _ends(left), _ends(right)
    signs = {-1: low < other_high, 0: _may_equal(left, right), 1: high > other_low}
    return either(evaluate(op, [sign, 0]) for sign, possible in signs.items() if possible)
