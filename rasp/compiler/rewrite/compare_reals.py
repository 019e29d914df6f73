"""Compares and rounds reals as integers, through their ratios, wherever the program's floats provably agree.

With s a sum and c its count, `mean > 0.5` becomes `2 * s > c`, and `round(mean)` a floor division.
"""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction

from rasp.compiler.ir.heads import sequence_of
from rasp.compiler.ir.simplify import Operand, Simplifier
from rasp.compiler.rewrite.ratios import Grade, Ratio, Ratios
from rasp.graph.bounds import Range
from rasp.graph.nodes import Const, Kind, Lookup, Node, Op
from rasp.graph.operators import COMPARISONS, MIRRORED, NEGATED

_DIGIT_BITS = 3


class RealComparisons:
    def __init__(self, simplifier: Simplifier, ratios: Ratios) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._apply = simplifier.apply
        self._ratios = ratios

    def rewritten(self, op: Op, args: list[Node], table: Lookup | None) -> Node | None:
        """An integer node with the value of this operator on reals, if there is one."""
        simplifier = self._simplifier
        if all(map(simplifier.listed, args)) or not all(arg.kind in Kind.NUMBER for arg in args):
            return None
        if op is not Op.DIV and all(arg.kind in Kind.WHOLE for arg in args):
            return None
        if op in (Op.MUL, Op.DIV, Op.ADD, Op.SUB):
            ratio = self._ratios.of(self._graph.apply(op, *args))
            whole = ratio and ratio.grade is Grade.EXACT and ratio.bottom is self._graph.const(1)
            return ratio.top if ratio and whole else None
        if op is Op.TRUTH:
            return self._compared(Op.NE, args[0], self._graph.const(0))
        if op in COMPARISONS:
            return self._compared(op, *args)
        if op is Op.ROUND:
            return self._rounded(args[0], ties_matter=True)
        if table is not None and op is Op.IN:
            tests = [self._compared(Op.EQ, args[0], self._graph.const(key)) for key in table.entries]
            return simplifier.any_of(filter(None, tests)) if all(tests) else None
        if table is not None and all(isinstance(key, int | str) for key in table.entries):
            index = self._rounded(args[0], ties_matter=False)  # any other index is a fault
            return index and self._apply(op, index, table=table)
        return None

    def _compared(self, op: Op, first: Node, second: Node) -> Node | None:
        left, right = self._ratios.of(first), self._ratios.of(second)
        if left is None or right is None:
            return None
        if any(part.pairwise for part in (left.bottom, right.bottom)) and Const not in (
            type(left.bottom),
            type(right.bottom),
        ):
            return self._compared_by_digits(op, left, right)  # multiplying across would tangle i with j
        if isinstance(left.bottom, Const) and not isinstance(right.bottom, Const):
            op, left, right = MIRRORED[op], right, left
        left_top, right_top, bottom = self._ratios.over_common_bottom(left, right)
        if not 2 * (left.error + right.error) * self._ratios.most(bottom) < 1 or not self._ties_agree(left, right):
            return None
        # Against an integer, rounding the quotient once is cheaper than a product, and keeps i apart from j.
        if (
            right.bottom is self._graph.const(1)
            and not isinstance(right.top, Const)
            and not isinstance(left.bottom, Const)
        ):
            floor, ceiling = (self._floor(left, offset) for offset in (0, self._apply(Op.SUB, left.bottom, 1)))
            if op in (Op.EQ, Op.NE):
                equal = self._simplifier.all_of(
                    [self._apply(Op.EQ, floor, ceiling), self._apply(Op.EQ, floor, right.top)]
                )
                return equal if op is Op.EQ else self._apply(Op.NOT, equal)
            return self._apply(op, floor if op in (Op.LT, Op.GE) else ceiling, right.top)
        return self._apply(op, left_top, right_top)

    def _compared_by_digits(self, op: Op, left: Ratio, right: Ratio) -> Node | None:
        """Compares a quotient at j with one at i by their digits, each found on its own side by long division.

        Different quotients are at least 1 / (bottom * bottom) apart. With bottoms up to 8, 6 binary places will do.
        """
        fineness = self._ratios.most(left.bottom) * self._ratios.most(right.bottom)
        if not 2 * (left.error + right.error) * fineness < 1 or not self._ties_agree(left, right):
            return None
        self._simplifier.target.require_length(self._simplifier.purpose)
        apply, places = self._apply, math.ceil(int(fineness).bit_length() / _DIGIT_BITS)
        if op in (Op.NE, Op.LE, Op.GE):
            opposite = self._compared_by_digits(NEGATED[op], left, right)
            return opposite and apply(Op.NOT, opposite)
        result = self._graph.const(op is Op.EQ)
        for first, second in reversed(list(zip(self._digits(left, places), self._digits(right, places)))):
            result = apply(Op.AND, apply(Op.EQ, first, second), result)
            result = result if op is Op.EQ else apply(Op.OR, apply(op, first, second), result)
        return result

    def _digits(self, ratio: Ratio, places: int) -> list[Node]:
        """Its floor, then its places after the point, by long division."""
        base, top, digits = 1 << _DIGIT_BITS, ratio.top, [self._floor(ratio, 0)]
        for _ in range(places):
            top = self._apply(Op.MUL, self._apply(Op.MOD, top, ratio.bottom), base)
            digits.append(self._floor(replace(ratio, top=top, span=Range.between(0, base - 1)), 0))
        return digits

    def _ties_agree(self, left: Ratio, right: Ratio) -> bool:
        """Whether the floats are equal wherever the quotients are."""
        for ratio, other in ((left, right), (right, left)):
            if isinstance(other.top, Const) and isinstance(other.bottom, Const):
                value = Fraction(int(other.top.value), int(other.bottom.value))
                never = isinstance(ratio.bottom, Const) and (value * int(ratio.bottom.value)).denominator > 1
                never |= value.denominator > self._ratios.most(ratio.bottom)
                if never or (value == 0 and min(ratio.grade, other.grade) >= Grade.ZERO):
                    return True
        worse, better = sorted((left.grade, right.grade))
        return worse >= Grade.ROUNDED or (worse >= Grade.DYADIC and better is Grade.EXACT)

    def _floor(self, ratio: Ratio, offset: Operand, scale: int = 1) -> Node:
        """floor((scale * top + offset) / (scale * bottom)), for an offset that moves the quotient by less than 1."""
        top = self._apply(Op.ADD, self._apply(Op.MUL, ratio.top, scale), offset)
        quotient = self._apply(Op.FLOORDIV, top, self._apply(Op.MUL, ratio.bottom, scale))
        self._simplifier.narrowed(sequence_of(quotient), ratio.span.rounded_out())
        return self._simplifier.narrowed(quotient, ratio.span.rounded_out())

    def _rounded(self, node: Node, ties_matter: bool) -> Node | None:
        ratio = self._ratios.of(node)
        if ratio is None or not 4 * ratio.error * self._ratios.most(ratio.bottom) < 1:
            return None
        if ratio.bottom is self._graph.const(1):
            return ratio.top
        up = self._floor(ratio, ratio.bottom, 2)
        if not ties_matter or (isinstance(ratio.bottom, Const) and int(ratio.bottom.value) % 2):
            return up
        if ratio.grade < Grade.DYADIC:
            return None
        down = self._floor(ratio, self._apply(Op.SUB, ratio.bottom, 1), 2)
        return self._apply(Op.IF, self._apply(Op.MOD, up, 2), down, up)  # a half goes to the even neighbour
