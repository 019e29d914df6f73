"""Gives a value its type back, wherever the program can tell.

Rewriting keeps what a value equals and nothing more: `1 * p` becomes the Boolean `p`, `c / 1` the integer `c`, and a
table has one entry for 0.0 and -0.0. A program can see the difference in two ways. It prints the value, by formatting
it or as the next token. Or it computes past 2^53, where floats round and integers do not.

There the types are taken from the program as it was written. If equal values may print differently, the value is
replaced by its *code*: its place in the list of values that the written node can take.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product

from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.target import Refusal
from rasp.graph.bounds import COUNTS
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, identity, walk
from rasp.graph.values import Values, outcome
from rasp.words import Atom, TokenSet

_EXACT_INTEGERS = 1 << 53
_MOST_ROWS = 1 << 16
_CONVERSIONS = {Kind.BOOL: Op.TRUTH, Kind.INT: Op.INT, Kind.FLOAT: Op.FLOAT}
_ROUNDING = (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.FLOORDIV, Op.MOD, Op.POW)
_CONTINUOUS = (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.NEG, Op.MIN, Op.MAX, Op.FLOAT)

Attention = Callable[[Attend, Node, Node], Node]


class ValueTypes:
    """Its methods take written nodes, whose inputs must be in `rewritten` already, and give rewritten ones."""

    def __init__(
        self,
        simplifier: Simplifier,
        written: Values,
        rewritten: Mapping[Node, Node],
        roots: Sequence[Node],
        fetch: Attention,
    ) -> None:
        """`fetch` rewrites a written attention with another value and default."""
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._written = written
        self._rewritten = rewritten
        self._roots = roots
        self._fetch = fetch
        self._codes: dict[Node, Node] = {}
        self._negative_zeros: dict[Node, bool] = {}
        self.needs_tolerance = False

    def operator(self, node: Apply) -> Node | None:
        """What an operator becomes if it can tell the types of its arguments. None if their values decide it."""
        kinds = [self._written[arg].kind for arg in node.args]
        if self._written[node].by_token is not None and self._written[node].values is not None:
            return self._simplifier.folded(node)  # the written operators are applied to each token, types and all
        if (node.op is Op.STR and kinds[0] & Kind.NUMBER) or (node.op is Op.MOD and Kind.STR in kinds[0]):
            return self._tabulated(node) or self._graph.apply(node.op, *map(self._printable, node.args))
        if node.op not in _ROUNDING or not any(Kind.FLOAT in kind for kind in kinds) or not self._may_round(node):
            return None
        if Kind.FLOAT in kinds:  # one float is enough to make it an operator on floats
            return self._simplifier.apply(node.op, *map(self._float_if_written_so, node.args))
        if tabulated := self._tabulated(node):
            return tabulated
        # Whether it rounds is not known. A real readout allows for that, and integer work or a table would not.
        untyped = self._simplifier.apply(node.op, *(self._rewritten[arg] for arg in node.args))
        if node.op not in _CONTINUOUS or self._simplifier.is_exact(untyped) or self._is_read_exactly(node):
            raise self._simplifier.target.too_long(self._simplifier.purpose, "the values")
        self.needs_tolerance = True
        return None

    def summand(self, node: Attend) -> Node:
        """The value of a sum or a mean, as a float if it is one and the total may round."""
        facts = self._written[node.value]
        low, high = (facts.range * COUNTS).up_to(self._simplifier.target.length)
        value = self._rewritten[node.value]
        if Kind.FLOAT in facts.kind and value.kind in Kind.WHOLE and max(-low, high) >= _EXACT_INTEGERS:
            return self._graph.apply(Op.FLOAT, value)
        return value

    def tokens(self, node: Node, alphabet: TokenSet) -> tuple[Node, dict[Atom, Atom]]:
        """For `@next`: a node whose value decides the token, and the token for each of its values."""
        values = self._written[node].values
        assert values is not None, "the checker refuses a decoder that may take too many values"
        tokens = [value for value in values if value in alphabet]  # the checker has shown that no other occurs
        if len(set(tokens)) == len(tokens):
            return self._rewritten[node], {value: alphabet.token(value) for value in tokens}
        return self._code(node), {code: alphabet.token(value) for code, value in enumerate(values) if value in alphabet}

    def _may_round(self, node: Apply) -> bool:
        """Whether floats and integers may give different results."""
        args = [self._rewritten[arg] for arg in node.args]
        sizes = [self._largest(*pair) for pair in zip(node.args, args)]
        if node.op is Op.POW:
            least = self._written[node.args[0]].range.up_to(self._simplifier.target.length)[0]
            if least <= -1 and sizes[1] >= _EXACT_INTEGERS:
                return True  # an odd exponent is even as a float, which turns the sign
            return sizes[0] > 1 and not math.log2(sizes[0]) * max(sizes[1], 1) < math.log2(_EXACT_INTEGERS)
        if node.op is not Op.DIV:
            sizes.append(self._largest(node, self._graph.apply(node.op, *args)))
        return max(sizes) >= _EXACT_INTEGERS

    def _largest(self, written: Node, rewritten: Node) -> float:
        """Either may have the better bound: `round(1 / mean)` has none until it is rewritten as a count."""
        spans = (self._written[written].range, self._simplifier.values[rewritten].range)
        return min(
            float(max(-low, high)) for low, high in (span.up_to(self._simplifier.target.length) for span in spans)
        )

    def _float_if_written_so(self, node: Node) -> Node:
        value = self._rewritten[node]
        return self._graph.apply(Op.FLOAT, value) if self._written[node].kind is Kind.FLOAT else value

    def _is_read_exactly(self, node: Node) -> bool:
        """If not, it reaches the output only through steps where a rounding is within the output's tolerance."""
        output, *exact = self._roots
        if Kind.STR in self._written[output].kind:  # numbers among strings are labels, which have no tolerance
            exact.append(output)
        for reader in walk(self._roots):
            if isinstance(reader, Attend) or (isinstance(reader, Apply) and reader.op is Op.IF):
                exact.append(reader.inputs[0])
            elif isinstance(reader, Apply) and reader.op not in _CONTINUOUS:
                exact += reader.args
            elif isinstance(reader, Apply) and reader.op is Op.DIV:  # a divisor may become a table
                exact.append(reader.args[1])
            elif isinstance(reader, Apply) and reader.op is Op.MUL and not any(map(self._is_exact, reader.args)):
                exact += reader.args  # and so may either of two real factors
        return node in walk(exact)

    def _is_exact(self, node: Node) -> bool:
        return self._written[node].kind in Kind.WHOLE or self._written[node].values is not None

    def _printable(self, node: Node) -> Node:
        """For a node with too many values to list, which must therefore have one type."""
        kind, purpose = self._written[node].kind, self._simplifier.purpose
        if kind in Kind.STR:
            return self._rewritten[node]
        if kind not in _CONVERSIONS:
            raise self._of_several_types()
        if self._may_be_negative_zero(node):
            message = "cannot compile the formatting of a value that may be -0.0"
            raise Refusal(message, purpose.origin, hint="add 0.0 to it, which turns -0.0 into 0.0")
        return self._graph.apply(_CONVERSIONS[kind], self._rewritten[node])

    def _of_several_types(self) -> Refusal:
        return Refusal(
            "cannot compile the formatting of a value that may be of several types",
            self._simplifier.purpose.origin,
            hint="`round` it, so that it is always an integer",
        )

    def _may_be_negative_zero(self, root: Node) -> bool:
        for node in walk([root], self._negative_zeros):
            self._negative_zeros[node] = self._gives_negative_zero(node)
        return self._negative_zeros[root]

    def _gives_negative_zero(self, node: Node) -> bool:
        facts = self._written[node]
        low, high = facts.range.up_to(self._simplifier.target.length)
        if facts.values is not None:
            return identity(-0.0) in map(identity, facts.values)
        if Kind.FLOAT not in facts.kind or low > 0 or high < 0:
            return False
        inherited = [self._negative_zeros[part] for part in node.inputs]
        lows = [self._written[part].range.up_to(self._simplifier.target.length)[0] for part in node.inputs]
        match node:
            case Const():  # not-a-number, the one constant with no list of values
                return False
            case Apply(op=Op.NEG):
                return True
            case Apply(op=Op.ADD):
                return all(inherited)
            case Apply(op=Op.SUB):
                return inherited[0]
            case Apply(op=Op.DIV, args=(top, bottom)) if (top.kind | bottom.kind) in Kind.WHOLE:
                return lows[1] < 0 or (
                    lows[0] < 0 and self._largest(bottom, self._rewritten[bottom]) >= _EXACT_INTEGERS
                )
            case Apply(op=Op.IF | Op.MIN | Op.MAX) | Key():
                return any(inherited)
            case Attend(reducer=reducer, value=value) if reducer is not Reducer.MEAN or value.kind in Kind.WHOLE:
                return any(inherited)
        return any(inherited) or not lows or min(lows) < 0

    def _tabulated(self, node: Apply) -> Node | None:
        """The operator as one lookup on the codes of its arguments, if their values can be listed."""
        if not self._has_few_rows(node):
            return None
        for arg in node.args:
            self._code(arg)
        return self._looked_up(node, lambda value: value)

    def _has_few_rows(self, node: Apply) -> bool:
        lists = [self._written[arg].values for arg in node.args]
        return math.prod(math.inf if values is None else len(values) for values in lists) <= _MOST_ROWS

    def _looked_up(self, node: Apply, entry: Callable[[Atom], Atom]) -> Node:
        simplifier, lists = self._simplifier, [self._written[arg].values or () for arg in node.args]
        row = self._graph.const(0)
        for arg, values in zip(node.args, lists):
            row = simplifier.apply(Op.ADD, simplifier.apply(Op.MUL, row, len(values)), self._codes[arg])
        results = (outcome(node, args) for args in product(*lists))
        return simplifier.look_up(row, {k: entry(result) for k, result in enumerate(results) if result is not None})

    def _code(self, root: Node) -> Node:
        """The place of its value among those of the written node, with 1, 1.0 and True at three places."""
        for node in walk([root], self._codes, self._coded_inputs):
            self._codes[node] = self._derived_code(node)
        return self._codes[root]

    def _coded_inputs(self, node: Node) -> Sequence[Node]:
        facts = self._written[node]
        if facts.values is None:
            raise self._of_several_types()
        if facts.by_token is not None or len(set(facts.values)) == len(facts.values):
            return ()
        chooses = isinstance(node, Attend) or (isinstance(node, Apply) and node.op is Op.IF)
        return node.inputs[1:] if chooses else node.inputs

    def _derived_code(self, node: Node) -> Node:
        simplifier, facts = self._simplifier, self._written[node]
        values = facts.values or ()
        places = {identity(value): code for code, value in enumerate(values)}

        def place(value: Atom) -> int:
            return places.get(identity(value), 0)  # a value that is not among them never occurs

        def renumbered(part: Node) -> Node:
            return simplifier.look_up(self._codes[part], dict(enumerate(map(place, self._written[part].values or ()))))

        if isinstance(node, Const) or len(values) <= 1:
            return self._graph.const(0)
        if facts.by_token is not None:
            return simplifier.by_token([None if value is None else place(value) for value in facts.by_token])
        if len(set(values)) == len(values):
            return simplifier.look_up(self._rewritten[node], {value: place(value) for value in values})
        match node:
            case Key():
                return self._graph.key(self._codes[node.sequence])
            case Apply(op=Op.IF, args=(condition, then, otherwise)):
                return simplifier.apply(Op.IF, self._rewritten[condition], renumbered(then), renumbered(otherwise))
            case Apply() if self._has_few_rows(node):
                return self._looked_up(node, place)
            case Attend(reducer=reducer) if reducer is not Reducer.SUM:
                # A mean with a list of values is one of strings, which passes a single value on.
                return self._fetch(node, renumbered(node.value), renumbered(node.default))
        raise self._of_several_types()
