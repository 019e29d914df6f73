"""First-order formulas about the positions of a word, as automata.

An automaton's table doubles with each free variable, so a conjunction is kept in parts for as long as possible, and
`exists x` multiplies only the parts that mention x. A chain x1 < x2 < ... < x50 then never has more than three at once.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from lark import Token, Tree

from rasp.alphabets import Alphabet, read_alphabet
from rasp.automata.dfa import Dfa, minimal
from rasp.automata.readers.parsing import Reader, formula_source, leaves, parse, span_of
from rasp.automata.readers.relations import Relation, Relations
from rasp.automata.tables import MAX_STATES, Budget
from rasp.errors import RaspError, Source, Span
from rasp.words import show, show_some

Comparison = Callable[[int, int], bool]

_SYNTAX = (
    'a formula has `exists x.`, `forall x.`, not, and, or, -> and <->; its atoms are Q_a(x), Q_"("(x), '
    "comparisons such as x < y + 1, and x % 2 == 0"
)
_APPLIED_NAME = re.compile(r"[^\W\d]\w*$")
_OTHER_PREDICATES = (
    "write Q_a(x) for `the token at x is a`, y == x + 1 for a successor, and `forall y. y <= x` for `x is last`; "
    "a variable is a position, and never a set"
)
_ENDS = dict.fromkeys(("min", "first"), "the first position is 0") | dict.fromkeys(
    ("max", "last"), "x is the last position if `forall y. y <= x`"
)
_SIGNS = {
    operator.eq: r"== = ≡ \equiv",
    operator.ne: r"!= ≠ ≢ \ne \neq",
    operator.lt: r"< \lt",
    operator.le: r"<= ≤ ⩽ \le \leq",
    operator.gt: r"> \gt",
    operator.ge: r">= ≥ ⩾ \ge \geq",
}
_COMPARISONS: dict[str, Comparison] = {sign: test for test, signs in _SIGNS.items() for sign in signs.split()}


def logic(formula: str, alphabet: Alphabet | None = None, *, max_states: int = MAX_STATES) -> Dfa:
    """The automaton of the non-empty words on which the sentence is true. Positions count from 0.

    With no alphabet, it is over the tokens that the formula names.
    """
    source, budget = formula_source(formula), Budget(max_states)
    tree = _parse(source)
    named = _named(tree)
    if alphabet is None and not named:
        raise RaspError("the formula names no token, so it has no alphabet", hint="pass one")
    tokens = read_alphabet(named if alphabet is None else alphabet)
    # The tokens that the formula does not name all act alike, and share the last letter.
    letters = {text: letter for letter, text in enumerate(named)}
    columns = [letters.get(str(token), len(named)) for token in tokens]
    for predicate in leaves(tree, "PREDICATE"):
        if letters[text := _token_text(predicate)] not in columns:
            message = f"token {show(text)} is not in the alphabet"
            raise RaspError(message, span_of(predicate, source), f"it is {show_some(tokens)}")
    relations = Relations(max(columns) + 1, budget)
    sentence = _Translator(source, letters, relations).read(tree).whole(relations).machine
    return minimal(np.array(sentence.rows)[:, columns], list(sentence.accepting), tokens)


def first_order_tokens(formula: str) -> list[str]:
    """Those that the formula names."""
    return _named(_parse(formula_source(formula)))


def _parse(source: Source) -> Tree[Token]:
    try:
        return parse("first_order", source, "formula", _SYNTAX)
    except RaspError as error:
        place = error.origin.span.start if error.origin else 0
        # Other books have predicates such as P_a(x), S(x, y) and X(x), whose names read here as variables.
        if source.text.startswith("(", place) and (name := _APPLIED_NAME.search(source.text[:place][-100:])):
            span = Span(source, place - len(name[0]), place)
            raise RaspError(f"there is no predicate `{name[0]}`", span, _OTHER_PREDICATES) from None
        raise


def _named(tree: Tree[Token]) -> list[str]:
    return sorted(set(map(_token_text, leaves(tree, "PREDICATE"))))


def _token_text(predicate: str) -> str:
    text = predicate.removeprefix("Q_")
    if len(text) > 2 and text[0] in "\"'{":
        return text[1:-1] if text[0] != "{" or len(text) == 3 else text[1:-1].removeprefix("\\")
    return text


def _variable_name(name: Token) -> str:
    """x_{1} is x_1."""
    return re.sub("[{}]", "", name)


@dataclass(frozen=True)
class _Term:
    """A variable's position, or else 0, plus `offset`, modulo `modulus` if there is one."""

    name: Token | None
    offset: int = 0
    modulus: int | None = None
    congruence: bool = False  # the modulus was written as in x ≡ 1 (mod 2), and is meant for both sides

    def value(self, position: int = 0) -> int:
        return (position + self.offset) % self.modulus if self.modulus else position + self.offset


@dataclass(frozen=True)
class _Formula:
    """All of the parts hold, or, if it is `negated`, not all do. `free` has a place where each free variable stands."""

    parts: tuple[Relation, ...]
    free: dict[str, Token]
    negated: bool = False

    def __invert__(self) -> _Formula:
        return replace(self, negated=not self.negated)

    def whole(self, relations: Relations) -> Relation:
        return ~relations.all(self.parts) if self.negated else relations.all(self.parts)


class _Translator(Reader[_Formula]):
    def __init__(self, source: Source, letters: dict[str, int], relations: Relations) -> None:
        self._source = source
        self._letters = letters
        self._relations = relations

    def start(self, sentence: _Formula) -> _Formula:
        for name, place in sentence.free.items():
            hint = _ENDS.get(name, f"put `exists {name}.` or `forall {name}.` before it")
            raise RaspError(f"no quantifier binds `{name}`", span_of(place, self._source), hint)
        return sentence

    def truth(self, word: Token) -> _Formula:
        return self._atom(self._relations.constant(word.type == "TRUE"))

    def negation(self, operand: _Formula) -> _Formula:
        return ~operand

    def conjunction(self, left: _Formula, right: _Formula) -> _Formula:
        alike: dict[frozenset[str], list[Relation]] = {}
        for side in (left, right):
            for part in [side.whole(self._relations)] if side.negated else side.parts:
                alike.setdefault(frozenset(part.variables), []).append(part)
        return _Formula(tuple(map(self._relations.all, alike.values())), right.free | left.free)

    def disjunction(self, left: _Formula, right: _Formula) -> _Formula:
        return ~self.conjunction(~left, ~right)

    def implication(self, left: _Formula, right: _Formula) -> _Formula:
        return ~self.conjunction(left, ~right)

    def equivalence(self, left: _Formula, right: _Formula) -> _Formula:
        return self.conjunction(self.implication(left, right), self.implication(right, left))

    def variables(self, *names: Token) -> list[str]:
        return list(map(_variable_name, names))

    def quantified(self, quantifier: Token, names: list[str], body: _Formula) -> _Formula:
        return self._exists(names, body) if quantifier.type == "EXISTS" else ~self._exists(names, ~body)

    def bounded(self, quantifier: Token, name: Token, sign: Token, bound: _Term, body: _Formula) -> _Formula:
        connective = self.conjunction if quantifier.type == "EXISTS" else self.implication
        return self.quantified(
            quantifier, self.variables(name), connective(self.comparisons(_Term(name), sign, bound), body)
        )

    def _exists(self, names: Iterable[str], body: _Formula) -> _Formula:
        relations, parts, pending = self._relations, list(body.parts), [name for name in names if name in body.free]
        free = {name: place for name, place in body.free.items() if name not in pending}
        if body.negated:
            # Some position breaks a conjunction exactly if some position breaks one of its parts.
            for name in pending:
                parts = [~relations.exists(name, ~part) for part in parts]
            return _Formula(tuple(parts), free, negated=True)

        def neighbours(name: str) -> int:
            return len({other for part in parts if name in part.variables for other in part.variables})

        while pending:
            pending.remove(name := min(pending, key=neighbours))
            if using := [part for part in parts if name in part.variables]:
                parts = [part for part in parts if name not in part.variables]
                parts.append(relations.exists(name, relations.all(using)))
        return _Formula(tuple(parts), free)

    def variable(self, name: Token) -> _Term:
        return _Term(name)

    def constant(self, number: Token) -> _Term:
        return _Term(None, int(number))

    def shifted(self, left: _Term, sign: Token, right: _Term) -> _Term:
        if right.name and (left.name or sign != "+"):
            message = "a term is a variable plus or minus a constant"
            hint = "move the variable to the other side; sums of positions can say languages that are not regular"
            raise RaspError(message, span_of(right.name, self._source), hint)
        return _Term(left.name or right.name, left.offset + (right.offset if sign == "+" else -right.offset))

    def remainder(self, term: _Term, modulo: Token) -> _Term:
        if not (modulus := int(re.sub(r"\D", "", modulo))):
            raise RaspError("a modulus cannot be 0", span_of(modulo, self._source))
        return replace(term, modulus=modulus, congruence="%" not in modulo)

    def predicate(self, predicate: Token, term: _Term) -> _Formula:
        """Q_a(x + 1) is false where there is no such position."""
        wanted = self._letters[_token_text(predicate)]
        name = term.name if term.name and not term.offset else predicate  # which no variable can be called

        def step(state: int, letter: int, marks: Sequence[int]) -> Hashable:
            return _verdict(letter == wanted) if marks[0] else state

        holds = self._atom(self._relations.scanning([_variable_name(name)], 0, step), name)
        if name is not predicate:
            return holds
        return self._exists(
            self.variables(name), self.conjunction(holds, self._compared(_Term(name), operator.eq, term))
        )

    def comparisons(self, *chain: _Term | Token) -> _Formula:
        terms = [link for link in chain if isinstance(link, _Term)]
        tests = [_COMPARISONS[link] for link in chain if isinstance(link, Token)]
        links = []
        for left, test, right in zip(terms, tests, terms[1:]):
            if right.congruence and left.name and not left.modulus and test in (operator.eq, operator.ne):
                left = replace(left, modulus=right.modulus)
            links.append(self._compared(left, test, right))
        return reduce(self.conjunction, links)

    def _compared(self, left: _Term, test: Comparison, right: _Term) -> _Formula:
        if right.name is None:
            return self._position(left, lambda value: test(value, right.value()), right.value())
        if left.name is None or (left.modulus and not right.modulus):
            return self._compared(right, lambda one, other: test(other, one), left)
        names, gap = self.variables(left.name, right.name), right.offset - left.offset
        if right.modulus:
            return self._atom(self._against_remainder(names, left, test, right), left.name, right.name)
        if names[0] == names[1]:
            return self._atom(self._relations.constant(test(0, gap)), left.name)

        def step(lead: int, _: int, marks: Sequence[int]) -> Hashable:
            """`lead` is 0 before both marks. After one, it is left minus right if the other comes now."""
            if (all(marks) if lead == 0 else any(marks)) or abs(lead) > abs(gap):
                return _verdict(test(lead, gap))
            return lead + (1 if lead > 0 else -1) if lead else marks[1] - marks[0]

        return self._atom(self._relations.scanning(names, 0, step), left.name, right.name)

    def _against_remainder(self, names: list[str], left: _Term, test: Comparison, right: _Term) -> Relation:
        """Each side counts positions until its mark. One with no modulus stops once it is above every remainder."""
        above = max(0, (right.modulus or 0) - left.offset)

        def counted(term: _Term, count: int, done: bool) -> tuple[int, bool]:
            return (count if done else (count + 1) % term.modulus if term.modulus else min(count + 1, above)), done

        def step(state: tuple[tuple[int, bool], ...], _: int, marks: Sequence[int]) -> Hashable:
            (one, one_done), (other, other_done) = state
            one_done, other_done = one_done or bool(marks[0]), other_done or bool(marks[-1])
            if one_done and other_done:
                return _verdict(test(left.value(one), right.value(other)))
            return counted(left, one, one_done), counted(right, other, other_done)

        return self._relations.scanning(list(dict.fromkeys(names)), ((0, False), (0, False)), step)

    def _position(self, term: _Term, test: Callable[[int], bool], constant: int) -> _Formula:
        """The test compares the term's value with the constant, so counting can stop once it is past that."""
        if term.name is None:
            return self._atom(self._relations.constant(test(term.value())))

        def step(position: int, _: int, marks: Sequence[int]) -> Hashable:
            if marks[0] or (not term.modulus and term.value(position) > constant):
                return _verdict(test(term.value(position)))
            return (position + 1) % term.modulus if term.modulus else position + 1

        return self._atom(self._relations.scanning(self.variables(term.name), 0, step), term.name)

    def _atom(self, relation: Relation, *names: Token) -> _Formula:
        return _Formula((relation,), {_variable_name(name): name for name in names})


def _verdict(truth: bool) -> str:
    return "yes" if truth else "no"
