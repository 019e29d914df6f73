"""Makes the position-wise nodes of the head form, and keeps what is known of every node's values and purpose.

It simplifies as it goes, by those values and not only by shapes. A function of the token becomes one lookup, `c >= 0`
becomes True for a count c, and a division gets a positive divisor. A node keeps its value, but perhaps not its type:
`1 * p` is the Boolean `p`.
"""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce

from rasp.compiler.ir.heads import OneHead, sequence_of
from rasp.compiler.ir.labels import built_in_label
from rasp.compiler.ir.regroup import by_side
from rasp.compiler.provenance import Purpose
from rasp.compiler.target import Target
from rasp.graph.bounds import Range
from rasp.graph.graph import Graph
from rasp.graph.linear import Linear, linear
from rasp.graph.nodes import Apply, Const, Key, Kind, Lookup, Node, Op, identity, walk, walk_pairwise
from rasp.graph.operators import COMPARISONS, evaluate
from rasp.graph.values import Values
from rasp.words import Atom, token_text

_FEW_VALUES = 16
TABLED_DIVISIONS = 1 << 16  # pairs of a dividend and a divisor, up to which a table serves
Operand = Node | Atom


class Simplifier:
    def __init__(self, graph: Graph, target: Target, names: Container[str] = ()) -> None:
        """`names` are those that the program has given to sequences of its own."""
        self.graph = graph.copy()
        self._names = names
        self.target = target
        self.values = Values(target.alphabet, target.most_listed)
        self.purpose = Purpose("tokens", "tokens")  # what is being rewritten
        self.purposes: dict[Node, Purpose] = {}
        self._tokens = self.graph.apply(Op.STR, self.graph.token)
        self._lookups: dict[object, Lookup] = {}

    def attribute(self, root: Node, purpose: Purpose) -> None:
        """Gives the purpose to every node under `root` that has none."""
        for node in walk([root], self.purposes):
            self.purposes[node] = purpose
            if node is not root and isinstance(node, OneHead) and node.fetches:
                label = f"{purpose.label} <- {self._carried(node.value)}"
                self.purposes[node] = replace(purpose, label=label, written=False)
            elif isinstance(node, Key):
                self.purposes[node] = self.purposes[node.sequence]
            elif node is not root and node.inputs:
                self.purposes[node] = purpose.step(node.reducer if isinstance(node, OneHead) else "part")

    def _carried(self, value: Node) -> str:
        """The label of what a head brings back."""
        if not isinstance(value, Key):
            return built_in_label("one", self._names)
        purpose = self.purposes[value]
        label = purpose.label.partition(" <- ")[0]
        return label if purpose.origin else built_in_label(label, self._names)

    @property
    def has_room_for_positions(self) -> bool:
        """Whether the dtype lets a head look up a computed position, on words of the target's length."""
        return 16 * (self.target.length + 1) ** 2 <= 1 << self.target.floats.bits

    def listed(self, node: Node) -> bool:
        return self.values[node].values is not None

    def is_exact(self, node: Node) -> bool:
        """Whether a model can hold it with no error, as an integer or as one of a list of values."""
        return node.kind in Kind.WHOLE or self.listed(node)

    def bounds(self, node: Node) -> tuple[float, float]:
        facts = self.values[node]
        return ends(facts.range, self.target.length, whole=facts.kind in Kind.WHOLE)

    def narrowed(self, node: Node, span: Range) -> Node:
        self.values.narrow(node, span)
        return node

    def difference(self, left: Node, right: Node) -> tuple[Linear, Range]:
        """Of two integers, with the terms that cancel left out of its range."""
        terms = linear(self.graph, left).plus(linear(self.graph, right), -1)
        span = Range.between(terms.constant, terms.constant)
        for term, factor in terms.terms.items():
            span += self.values[term].range * Range.between(factor, factor)
        return terms, span & (self.values[left].range - self.values[right].range)

    def cancelled(self, node: Node) -> Node:
        """`i - (i - 2)` is 2."""
        if isinstance(node, Apply) and node.op in (Op.ADD, Op.SUB) and node.kind in Kind.WHOLE:
            terms = linear(self.graph, node)
            if not terms.terms:
                return self.graph.const(terms.constant)
        return node

    def all_of(self, conditions: Iterable[Node]) -> Node:
        return reduce(lambda left, right: self.apply(Op.AND, left, right), conditions, self.graph.true)

    def any_of(self, conditions: Iterable[Node]) -> Node:
        return reduce(lambda left, right: self.apply(Op.OR, left, right), conditions, self.graph.false)

    def sum(self, terms: Iterable[Operand]) -> Node:
        return reduce(lambda left, right: self.apply(Op.ADD, left, right), terms, self.graph.const(0))

    def bits(self, node: Node) -> tuple[int, list[Node]]:
        """An integer as its least value plus binary digits, lowest first."""
        low, high = self.bounds(node)
        if self.values[node].range.degree == math.inf:
            self.target.require_length(self.purpose)
        if not high - low < 2**64:
            raise self.target.too_long(self.purpose, "the values")
        above = self.apply(Op.SUB, node, low)
        digits = (
            self.apply(Op.MOD, self.apply(Op.FLOORDIV, above, 1 << k), 2) for k in range(int(high - low).bit_length())
        )
        return int(low), [self.apply(Op.TRUTH, digit) for digit in digits]

    def look_up(self, node: Node, entries: Mapping[Atom, Atom]) -> Node:
        return self.apply(Op.LOOKUP, node, table=self._shared(entries))

    def apply(self, op: Op, *operands: Operand, table: Lookup | None = None) -> Node:
        graph = self.graph
        args = [operand if isinstance(operand, Node) else graph.const(operand) for operand in operands]
        if any(arg.pairwise for arg in args) and all(isinstance(arg, Key | Const) for arg in args):
            return graph.key(self.apply(op, *(sequence_of(arg) for arg in args), table=table))
        node = self.folded(graph.apply(op, *args, table=table))
        if isinstance(node, Const) or self.values[node].by_token is not None:
            return node
        node = self._simplified(op, args, table) or node
        kind = self.values[node].kind
        if kind in Kind.WHOLE and node.kind not in Kind.WHOLE:
            return graph.apply(Op.TRUTH if kind is Kind.BOOL else Op.INT, node)
        return node

    def folded(self, node: Node) -> Node:
        """A constant, or one lookup on the token, where the node is no more than that."""
        facts = self.values[node]
        if facts.values is not None and len(facts.values) <= 1:
            return self.graph.const(facts.values[0] if facts.values else False)
        if facts.by_token is None or facts.values is None:
            return node
        return self.by_token([facts.values[0] if value is None else value for value in facts.by_token])

    def by_token(self, values: Sequence[Atom | None]) -> Node:
        """The function of the token with these values, in the order of the alphabet. None is a fault."""
        tokens = map(token_text, self.target.alphabet)
        entries: dict[Atom, Atom] = {token: value for token, value in zip(tokens, values) if value is not None}
        return self.graph.apply(Op.LOOKUP, self._tokens, table=self._shared(entries))

    def _shared(self, entries: Mapping[Atom, Atom]) -> Lookup:
        contents = (tuple(entries), tuple(map(identity, entries.values())))
        if contents not in self._lookups:
            self._lookups[contents] = Lookup(entries)
        return self._lookups[contents]

    def _simplified(self, op: Op, args: list[Node], table: Lookup | None) -> Node | None:
        first, last = args[0], args[-1]
        if op in (Op.IF, Op.EQ, Op.NE) and all(arg.kind is Kind.BOOL for arg in args) and self._compares_widely(args):
            then, otherwise = args[1:] if op is Op.IF else (last, self.apply(Op.NOT, last))[:: 1 if op is Op.EQ else -1]
            return self.any_of([self.all_of([first, then]), self.all_of([self.apply(Op.NOT, first), otherwise])])
        if any(arg.pairwise for arg in args) and (regrouped := by_side(op, args, self.apply, self.listed)):
            return regrouped
        if op is Op.IF:
            return self._conditional(*args)
        if op in (Op.EQ, Op.NE) and not (_families(first.kind) & _families(last.kind)):
            return self.graph.const(op is Op.NE)
        if not all(arg.kind in Kind.WHOLE for arg in args):
            return self._bounded_power(first, last) if op is Op.POW else None
        if op in (Op.ADD, Op.MUL) and first is self.graph.const(int(op is Op.MUL)):
            return last
        if last is self.graph.const(1 if op in (Op.MUL, Op.FLOORDIV, Op.POW) else 0) and op in _HAVE_NEUTRAL:
            return first
        rows = math.prod(len(self.values[arg].values or ()) for arg in args)
        if all(map(self.listed, args)) and not (op in (Op.FLOORDIV, Op.MOD) and rows > TABLED_DIVISIONS):
            return None
        if op is Op.TRUTH:
            return self.apply(Op.NE, first, 0)
        if op in COMPARISONS or op in (Op.MIN, Op.MAX):
            return self._decided(op, first, last)
        if table is not None:
            return self._clamped_lookup(op, first, table)
        if op is Op.POW and isinstance(last, Const) and last.value in range(2, 5):
            return self.apply(Op.MUL, self.apply(Op.POW, first, int(last.value) - 1), first)
        if op is Op.POW:
            return self._bounded_power(first, last)
        if op in (Op.FLOORDIV, Op.MOD):
            return (
                self._pairwise_division(op, first, last)
                if first.pairwise or last.pairwise
                else self._division(op, first, last)
            )
        return None

    def _compares_widely(self, conditions: list[Node]) -> bool:
        """Whether one compares i with j on integers that have no list of values, as `c(j) < c(i)` does.

        Such conditions have no table, so `p == q` is spelled with `and` and `or`, which can be cut into cases.
        """
        pairwise = (part for condition in conditions if condition.pairwise for part in walk_pairwise(condition))
        return not all(map(self.listed, pairwise))

    def _conditional(self, condition: Node, then: Node, otherwise: Node) -> Node | None:
        if then is otherwise:
            return then
        if (then, otherwise) == (self.graph.const(1), self.graph.const(0)):
            return self.apply(Op.INDICATOR, condition)
        if then.kind is Kind.BOOL and otherwise is self.graph.false:
            return self.apply(Op.AND, condition, then)
        return None

    def _decided(self, op: Op, left: Node, right: Node) -> Node | None:
        """A comparison, `min` or `max` that the ranges settle at every length, such as `i + 1 > 0`."""
        low, high = self.difference(left, right)[1].up_to(math.inf)
        if op in (Op.MIN, Op.MAX):
            return (left if (low >= 0) == (op is Op.MAX) else right) if low >= 0 or high <= 0 else None
        signs = [sign for sign, possible in ((-1, low < 0), (0, low <= 0 <= high), (1, high > 0)) if possible]
        outcomes = {evaluate(op, (sign, 0)) for sign in signs}
        return self.graph.const(outcomes.pop()) if len(outcomes) == 1 else None

    def _clamped_lookup(self, op: Op, index: Node, table: Lookup) -> Node | None:
        """An unbounded index is clamped to just outside the keys, so that it has a list of values."""
        keys = [int(key) for key in table.entries if not isinstance(key, str) and key % 1 == 0]
        if op is Op.IN and len(keys) <= _FEW_VALUES:
            return self.any_of(self.apply(Op.EQ, index, key) for key in keys)
        if not keys or max(keys) - min(keys) >= self.values.most_listed - 3:
            return None
        clamped = self.apply(Op.MAX, self.apply(Op.MIN, index, max(keys) + 1), min(keys) - 1)
        return self.apply(op, clamped, table=table) if self.listed(clamped) else None

    def _bounded_power(self, base: Node, exponent: Node) -> Node | None:
        """A range for a power such as 2 ^ i. No polynomial in the length bounds it, but a stated length does."""
        node = self.graph.apply(Op.POW, base, exponent)
        if self.values[node].range.degree < math.inf or not self.target.length_stated:
            return None
        (low, high), (least, most) = self.bounds(base), self.bounds(exponent)
        whole = base.kind in Kind.WHOLE
        if not (whole or least >= 0) or max(-low, high) == math.inf or most > 256:
            return None
        largest = math.ceil(max(-low, high, 1)) ** math.ceil(max(most, 0))
        return self.narrowed(node, Range.between(0 if low >= 0 else -2 * largest, largest * (1 if whole else 2)))

    def _division(self, op: Op, dividend: Node, divisor: Node) -> Node | None:
        """Leaves only positive divisors, and remainders only by constants. A zero divisor is a fault anyway."""
        low, high = self.values[divisor].range.up_to(math.inf)
        choices = self.values[divisor].values
        if isinstance(divisor, Const) and low > 0:
            return None
        if choices is not None and len(choices) <= _FEW_VALUES and not isinstance(divisor, Const):
            results = {choice: self.apply(op, dividend, choice) for choice in choices if choice}
            result = results.popitem()[1]
            for choice, other in results.items():
                result = self.apply(Op.IF, self.apply(Op.EQ, divisor, choice), other, result)
            return result
        if low <= 0:
            positive = self.apply(op, dividend, self.apply(Op.MAX, divisor, 1))
            if low == 0:
                return positive
            negative = self.apply(op, self.apply(Op.NEG, dividend), self.apply(Op.MAX, self.apply(Op.NEG, divisor), 1))
            negative = self.apply(Op.NEG, negative) if op is Op.MOD else negative
            return self.apply(Op.IF, self.apply(Op.LT, divisor, 0), negative, positive)
        return None

    def _pairwise_division(self, op: Op, dividend: Node, divisor: Node) -> Node | None:
        """(i - j) % m reads only i % m and j % m."""
        terms = linear(self.graph, dividend)
        separate = all(isinstance(term, Key) or not term.pairwise for term in terms.terms)
        if op is not Op.MOD or not isinstance(divisor, Const) or not separate:
            return None
        rests = (self.apply(Op.MOD, self.apply(Op.MUL, term, factor), divisor) for term, factor in terms.terms.items())
        return self.graph.apply(Op.MOD, self.sum([*rests, terms.constant]), divisor)


_HAVE_NEUTRAL = (Op.ADD, Op.SUB, Op.MUL, Op.FLOORDIV, Op.POW)


def ends(span: Range, length: float, whole: bool) -> tuple[float, float]:
    low, high = span.up_to(length)
    if not whole:
        # A value may be an integer past 2^53, which the float nearest to its bound would shut out.
        return (
            math.nextafter(low, -math.inf) if max(low, -low) > 2**53 and float(low) > low else float(low),
            math.nextafter(high, math.inf) if max(high, -high) > 2**53 and float(high) < high else float(high),
        )
    return (math.ceil(low) if low > -math.inf else -math.inf), (math.floor(high) if high < math.inf else math.inf)


def _families(kind: Kind) -> Kind:
    return kind | Kind.NUMBER if kind & Kind.NUMBER else kind
