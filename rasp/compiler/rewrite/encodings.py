"""Functions of the position that become position encodings, though they are written with attention or a list.

`exists [j < i, j > 1] (i % j == 0)` reads no token and no later position, so its value at i is the same on every word.
Up to a stated length the interpreter works those values out once, and the model holds them in `embed.table`. That is
done only where it saves something: a table of all pairs of positions, a head that the target forbids, a score made of
numbers such as 2^j that soon outgrow a float, or the neurons of a list that is about as long as the word.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from rasp.compiler.ir.heads import averages
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.conditions import Cases
from rasp.compiler.samples import Samples, as_words
from rasp.graph.causality import Causality
from rasp.graph.conditions import sides
from rasp.graph.nodes import Apply, Attend, Const, Kind, Lookup, Node, Op, Position, Reducer, Token, walk
from rasp.graph.values import Values
from rasp.interpreter import Interpreter

LONGEST_EVALUATED = 10_000  # the interpreter may look at every pair of positions
_EXACT_INTEGERS = 1 << 53


def lists_by_position(roots: Iterable[Node], values: Values, length: float) -> set[Node]:
    """The lookups, such as `is_prime[indices]`, whose keys reach at least half way through a word of that length."""
    by_position: set[Node] = set()
    found: set[Node] = set()
    for node in walk(roots):
        if isinstance(node, Position | Const) or (isinstance(node, Apply) and by_position.issuperset(node.args)):
            by_position.add(node)
            if isinstance(node, Apply) and node.table is not None and values[node.args[0]].values is None:
                keys = (key for key in node.table.entries if not isinstance(key, str))
                if 2 * max(keys, default=0) >= length <= LONGEST_EVALUATED:
                    found.add(node)
    return found


class Encodings:
    def __init__(self, samples: Samples, simplifier: Simplifier, cases: Cases, written: Values) -> None:
        self._samples = samples
        self._simplifier = simplifier
        self._cases = cases
        self._written = written
        self._causality = Causality(simplifier.graph)
        self._varies: dict[Node, bool] = {}

    def of(self, node: Attend, condition: Node, rewritten: Node) -> Node | None:
        """A written attention as a lookup of the position, if that is better than what it was `rewritten` to."""
        simplifier, target = self._simplifier, self._simplifier.target
        if not (target.length_stated and target.length <= LONGEST_EVALUATED and self.is_of_position(node)):
            return None
        forbidden = target.unique_only and any(map(averages, walk([rewritten])))
        clauses = (clause for case in self._cases.of(condition) for clause in case.rest)
        needs_pairs = not all(simplifier.listed(leaf) for part in clauses for leaf in sum(sides(part), []))
        if not (forbidden or needs_pairs or self._outgrows_positions(node)):
            return None
        low, high = self._written[node].range.up_to(target.length)
        if Kind.FLOAT in node.kind and max(-low, high) >= _EXACT_INTEGERS:
            return None  # an array of floats would round the integers among them
        built = self._samples.built
        word = as_words(self._samples.alphabet, [[0] * int(target.length)])
        ((values, faults),) = Interpreter(replace(built, graph=built.graph.copy())).run_past_faults(node, word)
        if faults.any():  # a fault at a late position can spoil earlier ones, which a shorter word would leave sound
            return None
        graph = simplifier.graph
        return simplifier.folded(graph.apply(Op.LOOKUP, graph.position, table=Lookup(dict(enumerate(values.tolist())))))

    def _outgrows_positions(self, root: Node) -> bool:
        """Whether it reads an integer with no bound that is linear in the length, as `j * j == i` does."""
        return any(Kind.INT in node.kind and self._written[node].range.degree > 1 for node in walk([root]))

    def is_of_position(self, root: Node) -> bool:
        """Whether its value at a position is the same on every word. A sum of floats depends on the order of adding."""
        for node in walk([root], self._varies):
            adds = isinstance(node, Attend) and node.reducer in (Reducer.SUM, Reducer.MEAN)
            own = isinstance(node, Token) or (adds and Kind.FLOAT in node.inputs[1].kind)
            self._varies[node] = own or any(self._varies[part] for part in node.inputs)
        return not self._varies[root] and not self._causality.looks_ahead(root)
