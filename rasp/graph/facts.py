"""What is known of a node's values, and what arithmetic makes of that when they are too many to list.

It is interval arithmetic on `Range`s. A result that may be a float is widened a little, to cover its rounding.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from rasp.graph.bounds import UNIT, ZERO, Range
from rasp.graph.nodes import Apply, Kind, Op
from rasp.words import Atom

_EXACT_INTEGERS = 1 << 53
_LONGEST_WORD = 1 << 40  # far more than fits in memory
_FLOAT_GRID = 1 << 64
_FLOAT_SLACK = Range.between(1 - Fraction(1, 1 << 50), 1 + Fraction(1, 1 << 50))
_SUM_SLACK = Range.between(1 - Fraction(1, 1 << 20), 1 + Fraction(1, 1 << 20))


@dataclass(frozen=True, slots=True)
class Facts:
    kind: Kind
    range: Range = Range()  # of the values that are numbers
    finite: bool = False  # the values come from a finite set that does not depend on the length
    values: tuple[Atom, ...] | None = None  # that set, if it is known and small enough to list
    by_token: tuple[Atom | None, ...] | None = None  # for a function of the token: per symbol, None for a fault
    may_be_nan: bool = False  # `range` is about the other values, and `values` is then None

    @property
    def is_boolean(self) -> bool:
        """A number that can only be 0 or 1 may stand for a Boolean."""
        return self.values is not None and set(self.values) <= {0, 1}


def of_arithmetic(node: Apply, args: list[Facts]) -> Facts:
    kind = _narrow_kind(node, args)
    if Kind.FLOAT in kind and node.op not in (Op.MIN, Op.MAX, Op.NEG):
        span = _after_rounding(_arithmetic(node.op, list(map(_as_floats, args))))
    else:
        span = _arithmetic(node.op, args)
    nan = Kind.FLOAT in kind and _may_give_nan(node.op, args)
    return Facts(kind, span, all(arg.finite for arg in args), may_be_nan=nan)


def of_sum(value: Facts, counts: Range) -> Facts:
    kind = Kind.INT | Kind.FLOAT if Kind.FLOAT in value.kind else Kind.INT
    return Facts(kind, _as_summand(value) * counts, may_be_nan=_may_add_to_nan(value))


def of_mean(value: Facts) -> Facts:
    span = _as_summand(value) if Kind.FLOAT in value.kind else _as_floats(value).range
    return Facts(value.kind | Kind.FLOAT, span, may_be_nan=_may_add_to_nan(value))


def _as_summand(value: Facts) -> Range:
    span = value.range
    return (span | span * _SUM_SLACK).rounded_out(_FLOAT_GRID) if Kind.FLOAT in value.kind else span


def _may_add_to_nan(value: Facts) -> bool:
    """Infinities of both signs do."""
    return value.may_be_nan or _may_be_infinite(value)


def _narrow_kind(node: Apply, args: list[Facts]) -> Kind:
    """The node's own kind knows neither the alphabet nor the sign of an exponent."""
    closed = node.op in (Op.ADD, Op.SUB, Op.MUL, Op.FLOORDIV, Op.MOD, Op.NEG, Op.MIN, Op.MAX) or (
        node.op is Op.POW and args[1].range.up_to(math.inf)[0] >= 0
    )
    if closed and all(arg.kind in Kind.WHOLE for arg in args):
        return node.kind & Kind.WHOLE
    return node.kind & Kind.NUMBER if closed and all(arg.kind in Kind.NUMBER for arg in args) else node.kind


def _after_rounding(span: Range) -> Range:
    return (span | span * _FLOAT_SLACK).rounded_out(_FLOAT_GRID)


def _as_floats(facts: Facts) -> Facts:
    """An integer is rounded before it meets a float, so (2^53 + 1) - 2.0^53 is 0."""
    low, high = facts.range.up_to(_LONGEST_WORD)
    exact = Kind.INT not in facts.kind or max(-low, high) <= _EXACT_INTEGERS
    return facts if exact else replace(facts, range=_after_rounding(facts.range))


def _may_be_infinite(facts: Facts) -> bool:
    if facts.values is not None:
        return math.inf in facts.values or -math.inf in facts.values
    return Kind.FLOAT in facts.kind and facts.range.degree == math.inf


def _may_give_nan(op: Op, args: list[Facts]) -> bool:
    """As do inf - inf, inf * 0, inf % 2 and float("nan")."""
    if op in (Op.MIN, Op.MAX, Op.NEG):
        return args[-1].may_be_nan
    if any(arg.may_be_nan for arg in args):
        return True
    if op in (Op.FLOAT, Op.POW):
        return Kind.STR in args[0].kind
    left, right = map(_may_be_infinite, args)
    return (left or right) if op is Op.MUL else left if op in (Op.MOD, Op.FLOORDIV) else left and right


def _arithmetic(op: Op, args: list[Facts]) -> Range:
    left, right = args[0].range, args[-1].range
    match op:
        case Op.ADD:
            return left + right
        case Op.SUB:
            return left - right
        case Op.NEG:
            return -left
        case Op.MUL:
            return left * right
        case Op.MIN | Op.MAX if args[0].may_be_nan:  # then the result is the second argument
            return right | (left.minimum(right) if op is Op.MIN else left.maximum(right))
        case Op.MIN:
            return left.minimum(right)
        case Op.MAX:
            return left.maximum(right)
        case Op.INDICATOR:
            return UNIT
        case Op.ROUND | Op.INT if args[0].kind in Kind.NUMBER:
            return left.rounded_out()
        case Op.FLOAT if args[0].kind in Kind.NUMBER:
            return left
        case Op.DIV | Op.FLOORDIV:
            quotient = left * _reciprocal(args[1])
            return quotient.rounded_out() if op is Op.FLOORDIV else quotient
        case Op.MOD:
            return _remainder(args[0], args[1])
        case Op.POW:
            return _power(args[0], args[1])
    return Range()


def _reciprocal(divisor: Facts) -> Range:
    low, high = divisor.range.up_to(math.inf)
    if divisor.values is not None and divisor.range.degree == 0:
        inverses = [1 / Fraction(value) for value in divisor.values if value and not isinstance(value, str)]
        return Range.between(min(inverses, default=0), max(inverses, default=0))
    if divisor.kind in Kind.WHOLE:
        return Range.between(-1 if low < 0 else 0, 1 if high > 0 else 0)
    return Range.between(0, 1 / Fraction(low)) if low > 0 else Range()


def _remainder(dividend: Facts, divisor: Facts) -> Range:
    span = divisor.range | ZERO
    if dividend.kind in Kind.WHOLE and divisor.kind in Kind.WHOLE:
        span = Range((span + Range.between(1, 1)).low, (span - Range.between(1, 1)).high) | ZERO
    return span


def _power(base: Facts, exponent: Facts) -> Range:
    if base.values is not None and set(base.values) <= {-1, 0, 1} and exponent.kind in Kind.WHOLE:
        return Range.between(-1, 1)
    if exponent.values is None or not all(value in range(9) for value in exponent.values):
        return Range()
    powers = [Range.between(1, 1)]
    for _ in range(8):
        powers.append(powers[-1] * base.range)
    span = ZERO
    for value in exponent.values:
        span |= powers[int(value)]
    return span
