"""A causal sequence of a program, or a causal bimachine, as terms over registers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product

from rasp.automata.bimachine import Bimachine
from rasp.automata.tables import Undecided
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Apply, Attend, Const, Key, Node, Token, walk
from rasp.graph.values import Values
from rasp.proofs.attention_shape import AttentionShape, stays_below_the_limit
from rasp.proofs.counters.encoding import Encoded, Encoder
from rasp.proofs.counters.summaries import Summariser
from rasp.proofs.counters.terms import Term
from rasp.proofs.running_sums import RunningSums
from rasp.words import Atom

_MOST_CASES = 512  # of an attention: its queries, times the places of j


def program_terms(built: Built, binding: Binding, alphabet: Sequence[Atom], encoder: Encoder) -> Encoded:
    return _Translation(built, binding.name, alphabet, encoder).encoded(binding.node)


def machine_terms(machine: Bimachine, encoder: Encoder) -> Encoded:
    """One register holds the state of its left automaton."""
    if len(machine.right) > 1:
        raise Undecided("a proof over counters needs both sides to be causal")
    terms = encoder.terms

    def cell(state: Term) -> Term:
        return terms.sum((terms.letters, state), (1, terms.by_letter(range(terms.letters))))

    moves = dict(enumerate(machine.left.ravel().tolist()))
    like = terms.constant(len(machine.left) - 1)
    state = terms.register(machine.left.tobytes(), like, lambda state: terms.table(cell(state), moves))
    values = {key: machine.values[code] for key, code in enumerate(machine.cells.codes.ravel().tolist())}
    return encoder.looked_up(cell(state), values, terms.false)


class _Translation:
    def __init__(self, built: Built, name: str, alphabet: Sequence[Atom], encoder: Encoder) -> None:
        graph = built.graph.copy()
        self._name, self._alphabet, self._encoder = name, alphabet, encoder
        self._may_mix = built.token_carriers
        self._values = Values(alphabet)
        self._regrouped = RunningSums(graph, self._values).regrouped
        self._shape = cache(partial(AttentionShape, graph))
        self._done: dict[Node, Encoded] = {}

    def encoded(self, root: Node) -> Encoded:
        for node in walk([root], inputs=self._operands):
            found = self._done[node] = self._listed(node, self._translated(node))
            mixes = len({isinstance(option, str) for option in found.options or ()}) > 1
            if mixes and not isinstance(node, Token) and node not in self._may_mix:
                raise Undecided(f"`{self._name}` reads a sequence that may mix strings and numbers")
        return self._done[root]

    def _operands(self, node: Node) -> Sequence[Node]:
        if regrouped := self._regrouped(node):
            return [regrouped]
        return [*self._shape(node).sequences, node.default] if isinstance(node, Attend) else node.inputs

    def _listed(self, node: Node, found: Encoded) -> Encoded:
        """Integer arithmetic leaves the listing of its values to the analysis of the graph, and its limit too."""
        if not (found.term.bounded or stays_below_the_limit(self._values, node)):
            raise Undecided(f"`{self._name}` reads a number that grows so fast that it may pass the limit on integers")
        if found.options is not None or (values := self._values[node].values) is None:
            return found
        return replace(found, options=tuple(value for value in values if isinstance(value, int)))

    def _translated(self, node: Node) -> Encoded:
        if regrouped := self._regrouped(node):
            return self._done[regrouped]
        match node:
            case Token():
                return self._encoder.by_token(self._alphabet)
            case Const(value=value):
                return self._encoder.constant(value)
            case Apply():
                return self._encoder.applied(node, [self._done[arg] for arg in node.args])
        assert isinstance(node, Attend)
        return self._attended(node)

    def _attended(self, node: Attend) -> Encoded:
        """A summary is made before i is known, so there is one for each value that the attention may read at i."""
        encoder, shape = self._encoder, self._shape(node)
        queries = [part for part in shape.at_i if not isinstance(part, Const)]
        cases = [self._cases(self._done[part]) for part in queries]
        if math.prod(map(len, cases)) * (shape.places.stop - shape.places.start) > _MOST_CASES:
            raise Undecided(f"`{self._name}` has an attention with too many cases for a proof over counters")
        result = None
        for row in product(*cases):
            answer = self._answer(node, shape, {part: value for part, (value, _) in zip(queries, row)})
            asked = encoder.terms.all(*(holds for _, holds in row))
            result = answer if result is None else encoder.choice(asked, answer, result)
        assert result is not None
        return result

    def _cases(self, query: Encoded) -> list[tuple[Encoded, Term]]:
        """Each value, or the fault, and where the query has it."""
        encoder, terms = self._encoder, self._encoder.terms
        if query.options is None:
            raise Undecided(f"`{self._name}` has an attention that reads an unbounded number at i")
        codes = [encoder.code(option, query.whole) for option in query.options]
        if len(set(codes)) < len(codes):
            raise Undecided("a proof over counters cannot tell 1 from True")
        sound = terms.negation(query.fault)
        cases = [
            (encoder.constant(option), terms.all(sound, terms.is_zero(terms.sum((1, query.term), plus=-code))))
            for option, code in zip(query.options, codes)
        ]
        return cases if cases and sound is terms.true else [*cases, (encoder.constant(None), query.fault)]

    def _answer(self, node: Attend, shape: AttentionShape, queries: dict[Node, Encoded]) -> Encoded:
        encoder = self._encoder
        summariser = Summariser(encoder, node.reducer)
        offers = []
        for place in shape.places:
            known = dict(queries)
            for part in shape.parts:
                if part in shape.offset_tests:
                    known[part] = encoder.constant(shape.holds(part, place))
                elif isinstance(part, Apply) and part.pairwise:
                    known[part] = self._listed(part, encoder.applied(part, [known[arg] for arg in part.args]))
                elif part not in known:
                    known[part] = self._done[part.sequence if isinstance(part, Key) else part]
            offer = summariser.of_one(known[node.condition], known[node.value])
            if place <= 0:
                offers.append(offer)
            elif not summariser.is_idle(offer, self._done[node.default]):
                raise Undecided(f"`{self._name}` looks ahead, and is not finite-state")
        return summariser.result(offers, self._done[node.default])
