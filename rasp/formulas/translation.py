"""A `brasp` sequence as a temporal formula for each value that it can take.

An attention may read both i and j, and a temporal operator cannot. So it is written once for each combination of
values that it reads at i. The value None stands for a fault.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product

from rasp.checker.rules import is_periodic
from rasp.formulas.temporal import Formula, Formulas
from rasp.graph.built import Built
from rasp.graph.nodes import Apply, Attend, Const, Node, Op, Reducer, Token, identity, walk
from rasp.graph.values import outcome
from rasp.proofs.attention_shape import AttentionShape
from rasp.words import Atom

Value = Atom | None
# Exactly one of the formulas holds at each position.
Cases = list[tuple[Value, Formula]]

_BACK, _AHEAD = -1, 1


def verdict_formula(built: Built, root: Node, alphabet: Sequence[Atom]) -> Formula:
    """It holds where the sequence is true, and not where that has a fault."""
    translation = _Translation(built, alphabet)
    return translation.where(translation.cases_of(root), True)


class _Translation:
    def __init__(self, built: Built, alphabet: Sequence[Atom]) -> None:
        self._formulas, self._alphabet = Formulas(len(alphabet)), alphabet
        self._shape = cache(partial(AttentionShape, built.graph.copy()))
        self._may_mix = built.token_carriers
        self._cases: dict[Node, Cases] = {}

    def cases_of(self, root: Node) -> Cases:
        for node in walk([root], inputs=self._operands):
            cases = self._translated(node)
            self._cases[node] = cases if isinstance(node, Token) or node in self._may_mix else self._unmixed(cases)
        return self._cases[root]

    def where(self, cases: Cases, wanted: bool | None) -> Formula:
        return self._formulas.any(*(holds for value, holds in cases if value == wanted))

    def _operands(self, node: Node) -> Sequence[Node]:
        if isinstance(node, Attend):
            return [*self._shape(node).sequences, node.default]
        return () if is_periodic(node) else node.inputs

    def _translated(self, node: Node) -> Cases:
        formulas = self._formulas
        match node:
            case Token():
                return [(token, formulas.tokens([letter])) for letter, token in enumerate(self._alphabet)]
            case Const(value=value):
                return [(value, formulas.true)]
            case Apply(args=(_, Const(value=int(modulus)))) if is_periodic(node):
                formulas.spend(modulus)
                return self._merged((rest, formulas.remainder(modulus, rest)) for rest in range(modulus))
            case Apply():
                return self._applied(node, [self._cases[arg] for arg in node.args])
        assert isinstance(node, Attend)
        return self._attended(node)

    def _merged(self, cases: Iterable[tuple[Value, Formula]]) -> Cases:
        """With each value once. Of two values, one is the negation of the other, whichever is the shorter."""
        formulas = self._formulas
        groups: dict[object, tuple[Value, list[Formula]]] = {}
        for value, holds in cases:
            if holds is not formulas.false:
                groups.setdefault(value if value is None else identity(value), (value, []))[1].append(holds)
        merged = [(value, formulas.any(*ways)) for value, ways in groups.values()]
        if len(merged) == 2:
            (first, holds), (second, _) = sorted(merged, key=lambda case: (case[1].size, not case[0]))
            return [(first, holds), (second, formulas.negation(holds))]
        return merged if len(merged) > 2 else [(merged[0][0], formulas.true)]

    def _rows(self, sequences: Sequence[Cases]) -> Iterator[tuple[list[Value], Formula]]:
        self._formulas.spend(math.prod(map(len, sequences)))
        for row in product(*sequences):
            if (holds := self._formulas.all(*(holds for _, holds in row))) is not self._formulas.false:
                yield [value for value, _ in row], holds

    def _applied(self, node: Apply, args: Sequence[Cases]) -> Cases:
        formulas = self._formulas
        if node.op is Op.IF:
            # Each branch on its own, so that neither is written once for each value of the other.
            branches: dict[bool | None, Cases] = {True: args[1], False: args[2], None: [(None, formulas.true)]}
            choices = ((branches[None if truth is None else bool(truth)], holds) for truth, holds in args[0])
            return self._merged((value, formulas.all(test, holds)) for cases, test in choices for value, holds in cases)
        if node.op in (Op.AND, Op.OR) and all(value is not None for cases in args for value, _ in cases):
            holds = (formulas.all if node.op is Op.AND else formulas.any)(*(self.where(cases, True) for cases in args))
            return self._merged([(True, holds), (False, formulas.negation(holds))])
        rows = self._rows(args)
        return self._merged((None if node.strict and None in row else outcome(node, row), holds) for row, holds in rows)

    def _attended(self, node: Attend) -> Cases:
        formulas, shape = self._formulas, self._shape(node)
        guards: dict[tuple[tuple[object, Formula], ...], tuple[Cases, list[Formula]]] = {}
        for row, guard in self._rows([self._cases[part] for part in shape.at_i]):
            cases = self._answered(node, shape, dict(zip(shape.at_i, row)))
            guards.setdefault(tuple((repr(value), holds) for value, holds in cases), (cases, []))[1].append(guard)
        answers = [
            (cases, formulas.any(*ways) if len(guards) > 1 else formulas.true) for cases, ways in guards.values()
        ]
        return self._merged((value, formulas.all(guard, holds)) for cases, guard in answers for value, holds in cases)

    def _on_pairs(self, shape: AttentionShape, query: dict[Node, Value], place: int) -> dict[Node, Cases]:
        """Each part of the condition and the value, as a sequence at j, where j is before, at or after i."""
        true = self._formulas.true
        known: dict[Node, Cases] = {part: [(value, true)] for part, value in query.items()}
        known |= {key: self._cases[key.sequence] for key in shape.at_j}
        known |= {test: [(shape.holds(test, place), true)] for test in shape.offset_tests}
        for part in shape.parts:
            if isinstance(part, Apply) and part not in known:
                known[part] = self._applied(part, [known[arg] for arg in part.args])
        return known

    def _answered(self, node: Attend, shape: AttentionShape, query: dict[Node, Value]) -> Cases:
        """The attention, where it reads those values at i."""
        formulas = self._formulas
        pairs = {place: self._on_pairs(shape, query, place) for place in (_BACK, 0, _AHEAD)}
        faults = {place: self.where(known[node.condition], None) for place, known in pairs.items()}
        fault = formulas.any(*(self._somewhere([place], holds) for place, holds in faults.items()))
        # The mask is a conjunct, so the condition is the same at all the places that it leaves.
        matches = {place: self.where(known[node.condition], True) for place, known in pairs.items()}
        places = [place for place, holds in matches.items() if holds is not formulas.false]
        cases, found = [], formulas.false
        if places:
            match, offers = matches[places[0]], pairs[places[0]][node.value]
            way = _BACK if node.reducer is Reducer.RIGHTMOST else _AHEAD
            found = self._somewhere(places, match)
            cases = [(value, self._first(places, way, match, holds)) for value, holds in offers]
        cases += [(value, formulas.all(formulas.negation(found), holds)) for value, holds in self._cases[node.default]]
        return self._unless(fault, cases)

    def _somewhere(self, places: Sequence[int], formula: Formula) -> Formula:
        formulas = self._formulas
        for way in (_BACK, _AHEAD):
            if way in places:
                formula = formulas.sometime(way, formula)
                formula = formula if 0 in places else formulas.step(way, formula)
        return formula

    def _first(self, places: Sequence[int], way: int, match: Formula, wanted: Formula) -> Formula:
        """That `wanted` holds at the first match that is met, going that way through those places."""
        formulas = self._formulas
        if wanted is formulas.true:
            return self._somewhere(places, match)
        both = formulas.all(match, wanted)
        if -way in places:  # the search starts from an end of the word
            earlier = self._somewhere([-way], match)
            return self._somewhere(places, formulas.all(both, formulas.negation(earlier)))
        nearest = formulas.until(way, formulas.negation(match), both) if way in places else both
        return nearest if 0 in places else formulas.step(way, nearest)

    def _unless(self, fault: Formula, cases: Cases) -> Cases:
        formulas = self._formulas
        sound = formulas.negation(fault)
        return self._merged([*((value, formulas.all(sound, holds)) for value, holds in cases), (None, fault)])

    def _unmixed(self, cases: Cases) -> Cases:
        """Strings and numbers on one word are a fault at every position."""
        formulas = self._formulas
        kinds = [[holds for value, holds in cases if isinstance(value, kind)] for kind in (str, int | float)]
        if not all(kinds):
            return cases
        seen = (self._somewhere([_BACK, 0, _AHEAD], formulas.any(*kind)) for kind in kinds)
        return self._unless(formulas.all(*seen), cases)
