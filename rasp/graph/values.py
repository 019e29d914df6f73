"""What values each node can take, on any word. Sound: it may name values that never occur, and misses none."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

from rasp.graph.bounds import COUNTS, LENGTH, POSITIONS, UNIT, ZERO, Range
from rasp.graph.nodes import (
    KIND_OF_TYPE,
    Apply,
    Attend,
    Const,
    Key,
    Kind,
    Node,
    Op,
    Position,
    Reducer,
    Token,
    identity,
    walk,
)
from rasp.graph.operators import Fault, evaluate
from rasp.words import Atom

MAX_LISTED_VALUES = 4096
_MAX_COMBINATIONS = 1 << 16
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


def in_order(values: Iterable[Atom]) -> list[Atom]:
    """Numbers, then strings."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))


_BOOLEAN = Facts(Kind.BOOL, UNIT, True, (False, True))


def _is_gapless(facts: Facts) -> bool:
    if facts.kind not in (Kind.INT, Kind.BOOL) or not facts.values:
        return False
    return int(facts.values[-1]) - int(facts.values[0]) == len(facts.values) - 1


class Values:
    """`values[node]` is its `Facts`, worked out on demand. A pairwise node's cover every pair."""

    def __init__(self, alphabet: Sequence[Atom] | None, most_listed: int = MAX_LISTED_VALUES) -> None:
        self.most_listed = most_listed
        self._alphabet = None if alphabet is None else tuple(alphabet)
        self._facts: dict[Node, Facts] = {}

    def __getitem__(self, root: Node) -> Facts:
        if root not in self._facts:
            for node in walk([root], self._facts):
                self._facts[node] = self._infer(node)
        return self._facts[root]

    def narrow(self, node: Node, span: Range) -> None:
        """Records a range that the caller has proved."""
        facts = self[node]
        if facts.values is None:
            self._facts[node] = self._ranged(facts.kind, facts.range & span, facts.finite, facts.may_be_nan)

    def _infer(self, node: Node) -> Facts:
        match node:
            case Const():
                by_token = self._alphabet and (node.value,) * len(self._alphabet)
                return replace(self._listed([node.value]), by_token=by_token)
            case Token() if self._alphabet is not None:
                return replace(self._listed(self._alphabet), by_token=self._alphabet)
            case Token():
                return Facts(Kind.ANY, finite=True, may_be_nan=True)
            case Position():
                return Facts(Kind.INT, POSITIONS)
            case Key():
                return replace(self._facts[node.sequence], by_token=None)
            case Apply():
                return self._applied(node, [self._facts[arg] for arg in node.args])
        assert isinstance(node, Attend)
        return self._attended(node)

    def _applied(self, node: Apply, args: list[Facts]) -> Facts:
        columns = [arg.by_token for arg in args if arg.by_token is not None]
        if len(columns) == len(args):
            by_token = tuple(outcome(node, row) for row in zip(*columns))
            return replace(self._listed(by_token), by_token=by_token)
        if node.kind is Kind.BOOL and node.op in (Op.AND, Op.OR):
            return _BOOLEAN
        if node.op is Op.IF:
            return self._either(args[1], args[2])
        lists = [arg.values for arg in args if arg.values is not None]
        gapless = node.op in (Op.ADD, Op.SUB) and all(map(_is_gapless, args))  # then the range says it all
        if len(lists) == len(args) and math.prod(map(len, lists)) <= _MAX_COMBINATIONS and not gapless:
            return self._listed(outcome(node, row) for row in product(*lists))
        if node.op is Op.LOOKUP and node.table is not None:
            return self._listed(node.table.entries.values())
        kind = _narrow_kind(node, args)
        if Kind.FLOAT in kind and node.op not in (Op.MIN, Op.MAX, Op.NEG):
            span = _after_rounding(_arithmetic(node.op, list(map(_as_floats, args))))
        else:
            span = _arithmetic(node.op, args)
        nan = Kind.FLOAT in kind and _may_give_nan(node.op, args)
        return self._ranged(kind, span, all(arg.finite for arg in args), nan)

    def _attended(self, node: Attend) -> Facts:
        value, default = self._facts[node.value], self._facts[node.default]
        everything = isinstance(node.condition, Const) and bool(node.condition.value)
        counts = LENGTH if everything else COUNTS
        whole = value.kind & Kind.NUMBER in Kind.WHOLE
        span = value.range if whole else (value.range | value.range * _SUM_SLACK).rounded_out(_FLOAT_GRID)
        nan = value.may_be_nan or _may_be_infinite(value)  # infinities of both signs add up to a NaN
        match node.reducer:
            case Reducer.EXISTS:
                return _BOOLEAN
            case Reducer.COUNT:
                return Facts(Kind.INT, counts)
            case Reducer.SUM:
                return self._ranged(Kind.INT if whole else Kind.INT | Kind.FLOAT, span * counts, may_be_nan=nan)
            case Reducer.MEAN if value.kind & Kind.NUMBER:
                value = Facts(value.kind | Kind.FLOAT, _as_floats(value).range if whole else span, may_be_nan=nan)
        return replace(value, by_token=None) if everything else self._either(value, default)

    def _listed(self, values: Iterable[Atom | None]) -> Facts:
        typed = {identity(value): value for value in values if value is not None}
        kind = Kind.NONE
        for value_type in set(map(type, typed.values())):
            kind |= KIND_OF_TYPE[value_type]
        numbers = [value for value in typed.values() if not isinstance(value, str)]
        if any(value != value for value in numbers):
            return Facts(kind, finite=True, may_be_nan=True)
        span = Range.between(min(numbers), max(numbers)) if numbers else ZERO
        return Facts(kind, span, True, tuple(in_order(typed.values())) if len(typed) <= self.most_listed else None)

    def _ranged(self, kind: Kind, span: Range, finite: bool = False, may_be_nan: bool = False) -> Facts:
        if kind is Kind.BOOL:
            return _BOOLEAN
        low, high = span.up_to(math.inf)
        if kind in Kind.WHOLE and low > -math.inf and high < math.inf:
            if kind is Kind.INT and high - low < self.most_listed:
                return Facts(kind, span, True, tuple(range(math.ceil(low), math.floor(high) + 1)))
            finite = True
        return Facts(kind, span, finite, may_be_nan=may_be_nan)

    def _either(self, left: Facts, right: Facts) -> Facts:
        if left.values is not None and right.values is not None:
            return self._listed(left.values + right.values)
        spans = [facts.range for facts in (left, right) if facts.kind & Kind.NUMBER] or [ZERO]
        nan = left.may_be_nan or right.may_be_nan
        return self._ranged(left.kind | right.kind, spans[0] | spans[-1], left.finite and right.finite, nan)


def outcome(node: Apply, args: Sequence[Atom | None]) -> Atom | None:
    """The operator's value, where None stands for a fault."""
    known = [arg for arg in args if arg is not None]
    if len(known) < len(args):
        if node.op is Op.IF and args[0] is not None:
            return args[1] if args[0] else args[2]
        deciding = node.op is Op.OR
        return deciding if node.op in (Op.AND, Op.OR) and deciding in known else None
    try:
        return evaluate(node.op, known, node.table)
    except Fault:
        return None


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
