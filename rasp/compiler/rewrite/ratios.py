"""Reals as quotients of integers, so that comparing and rounding them becomes integer work.

The program computes in floats, and the quotient is exact. A rule applies only where the two provably agree. Distinct
quotients lie further apart than the floats' error, so it is ties that need care, and a ratio's `Grade` says what the
float does on them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction

import numpy as np

from rasp.compiler.ir.heads import OneHead, sequence_of
from rasp.compiler.ir.simplify import Operand, Simplifier
from rasp.compiler.rewrite.count import Counting
from rasp.compiler.rewrite.fetch import Fetching
from rasp.graph.bounds import COUNTS, ZERO, Range
from rasp.graph.linear import Linear, linear
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, walk

_ROUNDOFF = 2.0**-52  # twice the true one, for the rounding of the error bounds themselves
_MAX_DENOMINATOR = 1 << 20
_MAX_CHECKED_PAIRS = 1 << 20


class Grade(IntEnum):
    """What is known of the float beside its error. Each implies those before it."""

    CLOSE = 0
    ZERO = 1  # it is 0 where the quotient is
    DYADIC = 2  # it equals the quotient where that is an integer over a power of two
    ROUNDED = 3  # it is the float nearest to the quotient
    EXACT = 4


@dataclass(frozen=True)
class Ratio:
    top: Node
    bottom: Node  # at least 1
    span: Range
    grade: Grade
    error: float = 0.0
    count: Node | None = None  # for a mean of integers: `bottom`, but 0 where nothing matches
    # A real and a factor, where this is that multiple of the real plus something exact. Where the real is an integer
    # over a power of two, no step from it to this has rounded.
    source: tuple[Node, int] | None = None


class Ratios:
    def __init__(self, simplifier: Simplifier, fetching: Fetching, counting: Counting) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._apply = simplifier.apply
        self._fetching = fetching
        self._counting = counting
        self._ratios: dict[Node, Ratio | None] = {}

    def of(self, root: Node) -> Ratio | None:
        for node in walk([root], self._ratios, self._real_inputs):
            ratio = self._derive(node) if node.kind in Kind.NUMBER or self._simplifier.listed(node) else None
            representable = ratio and self._largest(ratio.span) * self.most(ratio.bottom) < 2**52
            if ratio and ratio.grade in (Grade.DYADIC, Grade.ROUNDED) and not ratio.source:
                ratio = replace(ratio, source=(node, 1))
            self._ratios[node] = ratio if representable or node.kind in Kind.WHOLE else None
        return self._ratios[root]

    def _real_inputs(self, node: Node) -> tuple[Node, ...]:
        if node.kind in Kind.WHOLE or self._simplifier.listed(node):
            return ()
        return (node.value, node.default) if isinstance(node, Attend) else node.inputs

    def _largest(self, span: Range) -> float:
        low, high = span.up_to(self._simplifier.target.length)
        return float(max(-low, high))

    def most(self, node: Node) -> float:
        return self._simplifier.bounds(node)[1]

    def _derive(self, node: Node) -> Ratio | None:
        facts, key = self._simplifier.values[node], self._graph.key
        if node.kind in Kind.WHOLE:
            return Ratio(node, self._graph.const(1), facts.range, Grade.EXACT)
        if facts.values is not None:
            return self._of_listed(node) if facts.kind in Kind.NUMBER else None
        parts = [ratio for part in self._real_inputs(node) if (ratio := self._ratios[part])]
        if len(parts) < len(self._real_inputs(node)):
            return None
        if isinstance(node, Apply) and any(self._largest(part.span) >= 2**53 for part in parts):
            return None  # such an integer is rounded before it meets a float
        if isinstance(node, Key):
            return replace(parts[0], top=key(parts[0].top), bottom=key(parts[0].bottom), count=None, source=None)
        if isinstance(node, OneHead):
            return self._fetched(node, *parts) if node.fetches else None
        if isinstance(node, Attend):
            return self._reduced(node, parts[0])
        return self._applied(node, parts) if isinstance(node, Apply) else None

    def _of_listed(self, node: Node) -> Ratio | None:
        facts = self._simplifier.values[node]
        if facts.range.degree > 0:
            return None
        fractions = {value: Fraction(value).limit_denominator(_MAX_DENOMINATOR) for value in facts.values or ()}
        bottom = math.lcm(*(fraction.denominator for fraction in fractions.values()))
        if bottom > _MAX_DENOMINATOR or any(float(fraction) != value for value, fraction in fractions.items()):
            return None
        top = self._simplifier.look_up(node, {value: int(fraction * bottom) for value, fraction in fractions.items()})
        span = Range.between(min(fractions.values()), max(fractions.values()))
        return self._ratio(top, self._graph.const(bottom), span, Grade.ROUNDED, 0)

    def _reduced(self, node: Attend, value: Ratio) -> Ratio | None:
        if not isinstance(value.bottom, Const):
            return None
        top = self._counting.sum(node.condition, value.top)
        if not max(map(abs, self._simplifier.bounds(top))) < 2**52:
            return None
        if value.grade is not Grade.EXACT:
            return self._reduced_roughly(node, top, value)
        if node.reducer is Reducer.SUM:
            return Ratio(top, value.bottom, self._simplifier.values[node].range, Grade.EXACT)
        count = self._counting.count(node.condition)
        bottom = self._apply(Op.MUL, self._apply(Op.MAX, count, 1), value.bottom)
        mean = self._ratio(top, bottom, value.span | ZERO, Grade.ROUNDED, 0)
        return replace(mean, count=count) if value.bottom is self._graph.const(1) else mean

    def _reduced_roughly(self, node: Attend, top: Node, value: Ratio) -> Ratio:
        """Of floats that round as they are added, in whatever order."""
        length = self._simplifier.target.length
        error = value.error + length * _ROUNDOFF * (self._largest(value.span) + value.error)
        low, high = value.span.up_to(length)
        grade = min(value.grade, Grade.ZERO) if low >= 0 or high <= 0 else Grade.CLOSE
        if node.reducer is Reducer.SUM:
            return self._ratio(top, value.bottom, value.span * COUNTS, grade, length * error)
        count = self._apply(Op.MAX, self._counting.count(node.condition), 1)
        return self._ratio(top, self._apply(Op.MUL, count, value.bottom), value.span | ZERO, grade, error)

    def _fetched(self, node: OneHead, value: Ratio, default: Ratio) -> Ratio:
        def fetch(part: Node, filler: Node) -> Node:
            return self._fetching.head(node.rule, sequence_of(part), filler)

        bottom = (
            value.bottom if default.top is self._graph.const(0) and isinstance(value.bottom, Const) else default.bottom
        )
        return _either(fetch(value.top, default.top), fetch(value.bottom, bottom), value, default)

    def _applied(self, node: Apply, parts: list[Ratio]) -> Ratio | None:
        left, right = parts[0], parts[-1]
        match node.op:
            case Op.FLOAT:
                return left
            case Op.NEG:
                return self._negated(left)
            case Op.ADD | Op.SUB:
                return self._added(left, right if node.op is Op.ADD else self._negated(right))
            case Op.MUL:
                return self._cancelled(left, right) or self._cancelled(right, left) or self._multiplied(left, right)
            case Op.DIV:
                return self._divided(left, right)
            case Op.MOD if not node.pairwise:
                return self._remainder(left, right)
            case Op.IF:
                return self._chosen(node.args[0], parts[1], right)
            case Op.MIN | Op.MAX:
                first, second, _ = self.over_common_bottom(left, right)
                return self._chosen(self._apply(Op.LT if node.op is Op.MIN else Op.GT, first, second), left, right)
        return None

    def _ratio(self, top: Node, bottom: Node, span: Range, grade: Grade, error: float) -> Ratio:
        """`error` is that of the operands, before the result is rounded."""
        if isinstance(bottom, Const):
            terms = linear(self._graph, top)
            if (common := math.gcd(int(bottom.value), terms.constant, *terms.terms.values())) > 1:
                reduced = Linear(
                    {term: factor // common for term, factor in terms.terms.items()}, terms.constant // common
                )
                top, bottom = reduced.node(self._graph), self._graph.const(int(bottom.value) // common)
        if grade >= Grade.DYADIC and _is_power_of_two(bottom):
            return Ratio(top, bottom, span, Grade.EXACT)
        return Ratio(top, bottom, span, min(grade, Grade.ROUNDED), error + _ROUNDOFF * (self._largest(span) + error))

    def _negated(self, ratio: Ratio) -> Ratio:
        source = ratio.source and (ratio.source[0], -ratio.source[1])
        return replace(ratio, top=self._apply(Op.NEG, ratio.top), span=-ratio.span, count=None, source=source)

    def over_common_bottom(self, left: Ratio, right: Ratio) -> tuple[Node, Node, Node]:
        zero = self._graph.const(0)
        if left.bottom is right.bottom or right.top is zero:
            return left.top, right.top, left.bottom
        if left.top is zero:
            return zero, right.top, right.bottom
        scales: tuple[Operand, Operand] = (right.bottom, left.bottom)
        if isinstance(left.bottom, Const) and isinstance(right.bottom, Const):
            common = math.lcm(int(left.bottom.value), int(right.bottom.value))
            scales = (common // int(left.bottom.value), common // int(right.bottom.value))
        tops = (self._apply(Op.MUL, ratio.top, scale) for ratio, scale in zip((left, right), scales))
        return next(tops), next(tops), self._apply(Op.MUL, left.bottom, scales[0])

    def _added(self, left: Ratio, right: Ratio) -> Ratio:
        first, second, bottom = self.over_common_bottom(left, right)
        worse, better = sorted((left.grade, right.grade))
        grade = Grade.DYADIC if better is Grade.EXACT and worse >= Grade.DYADIC else Grade(worse >= Grade.ROUNDED)
        # Two nearest floats of one sign miss their sum by at most half its last place, so they round to a dyadic sum.
        low, high = (left.span | right.span).up_to(self._simplifier.target.length)
        if worse is Grade.ROUNDED and (low >= 0 or high <= 0):
            grade = Grade.DYADIC
        source = _common_source(left, right)
        if source and source[1].bit_count() == 1:
            grade = Grade.DYADIC  # p + 1 + p is dyadic only where p is
        top, error = self._apply(Op.ADD, first, second), left.error + right.error
        total = self._ratio(top, bottom, left.span + right.span, grade, error)
        return total if total.grade is Grade.EXACT else replace(total, source=source)

    def _multiplied(self, left: Ratio, right: Ratio) -> Ratio:
        worse, better = sorted((left, right), key=lambda ratio: ratio.grade)
        scales = better.grade is Grade.EXACT and _is_power_of_two(better.top)
        grade = worse.grade if scales or worse.grade is Grade.EXACT else min(worse.grade, Grade.ZERO)
        error = (self._largest(left.span) + left.error) * right.error + self._largest(right.span) * left.error
        top, bottom = self._apply(Op.MUL, left.top, right.top), self._apply(Op.MUL, left.bottom, right.bottom)
        return self._ratio(top, bottom, left.span * right.span, grade, error)

    def _cancelled(self, mean: Ratio, factor: Ratio) -> Ratio | None:
        """A mean times its own count is a sum, though the float may miss it: 22 * (15 / 22) is not 15."""
        if mean.count is None or factor.grade is not Grade.EXACT or factor.bottom is not self._graph.const(1):
            return None
        if self._simplifier.difference(mean.count, factor.top)[0] != Linear():
            return None
        low, high = mean.span.up_to(self._simplifier.target.length)

        def exact(count: int) -> bool:
            sums = np.arange(math.floor(low * count), math.ceil(high * count) + 1, dtype=np.int64)
            return bool((sums / count * count == sums).all())

        checked = self._for_every_count(exact, float(high - low))
        span, error = self._simplifier.values[mean.top].range, mean.error * self.most(mean.count)
        return self._ratio(mean.top, factor.bottom, span, Grade.EXACT if checked else Grade.ZERO, error)

    def _for_every_count(self, holds: Callable[[int], bool], width: float) -> bool:
        length = self._simplifier.target.length
        return length * (length * width + 1) <= _MAX_CHECKED_PAIRS and all(map(holds, range(1, int(length) + 1)))

    def _divided(self, left: Ratio, right: Ratio) -> Ratio | None:
        apply, one = self._apply, self._graph.const(1)
        if right.grade < Grade.ZERO or 4 * right.error * self.most(right.bottom) >= 1:
            return None
        negative = apply(Op.LT, right.top, 0)
        size = apply(Op.MAX, apply(Op.IF, negative, apply(Op.NEG, right.top), right.top), 1)
        inverse_top = apply(Op.IF, negative, apply(Op.NEG, right.bottom), right.bottom)
        if left.bottom is right.bottom:
            top, bottom = apply(Op.IF, negative, apply(Op.NEG, left.top), left.top), size
        else:
            top, bottom = apply(Op.MUL, left.top, inverse_top), apply(Op.MUL, left.bottom, size)
        inverse = self._simplifier.values[inverse_top].range
        share = 1 / Fraction(size.value) if isinstance(size, Const) else None
        span = left.span * inverse * (Range.between(share, share) if share else Range.between(0, 1))
        grade = min(left.grade, Grade.ZERO)
        if right.grade is Grade.EXACT and (left.grade is Grade.EXACT or _is_power_of_two(size)):
            grade = left.grade
        elif right.count and left.top is left.bottom is right.top is one:
            inverts = self._for_every_count(lambda count: 1 / (1 / count) == count, 0)
            grade = Grade.EXACT if inverts else grade
        error = 2 * (left.error + self._largest(span) * right.error) * self.most(right.bottom)
        return self._ratio(top, bottom, span, grade, error)

    def _remainder(self, left: Ratio, right: Ratio) -> Ratio | None:
        """Of a mean by a positive integer. The floats wrap where the quotient does, if they are exact at integers."""
        simplifier, whole = self._simplifier, right.grade is Grade.EXACT and right.bottom is self._graph.const(1)
        if not (whole and simplifier.target.length_stated) or isinstance(left.bottom, Const):
            return None
        if (
            left.grade < Grade.DYADIC
            or 2 * left.error * self.most(left.bottom) >= 1
            or simplifier.bounds(right.top)[0] < 1
        ):
            return None
        times = self._apply(Op.FLOORDIV, left.top, self._apply(Op.MUL, left.bottom, right.top))
        taken = self._apply(Op.MUL, simplifier.narrowed(times, (left.span | ZERO).rounded_out()), right.top)
        rest = self._added(left, self._negated(replace(right, top=taken, span=simplifier.values[taken].range)))
        return replace(rest, span=right.span | ZERO)

    def _chosen(self, condition: Node, then: Ratio, otherwise: Ratio) -> Ratio:
        if Const in (type(then.bottom), type(otherwise.bottom)) and type(then.bottom) is type(otherwise.bottom):
            first, second, bottom = self.over_common_bottom(then, otherwise)
        else:
            first, second = then.top, otherwise.top
            bottom = self._apply(Op.IF, condition, then.bottom, otherwise.bottom)
        return _either(self._apply(Op.IF, condition, first, second), bottom, then, otherwise)


def _either(top: Node, bottom: Node, left: Ratio, right: Ratio) -> Ratio:
    grade = min(left.grade, right.grade, Grade.EXACT if isinstance(bottom, Const) else Grade.ROUNDED)
    return Ratio(top, bottom, left.span | right.span, grade, max(left.error, right.error))


def _common_source(left: Ratio, right: Ratio) -> tuple[Node, int] | None:
    """Of their sum."""
    sources = [ratio.source for ratio in (left, right) if ratio.grade is not Grade.EXACT]
    known = [source for source in sources if source]
    if len(known) < len(sources) or len({node for node, _ in known}) != 1:
        return None
    return known[0][0], sum(factor for _, factor in known)


def _is_power_of_two(node: Node) -> bool:
    return isinstance(node, Const) and abs(int(node.value)).bit_count() == 1
