"""The six classes of a regular language. Each contains the one before it, so a "yes" settles all that follow.

A class is decided when it is first asked for. The last three can take exponential time, and running out of budget on
one of them must not cost the answers to the others.

Leaving out the empty word changes no class. It can only give the automaton a start state that no word returns to, and
every test looks at cycles alone.
"""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from rasp.alphabets import spelled
from rasp.automata.classes.counting import confused_states, merged_on_last_token
from rasp.automata.classes.groups import Group, Loop, groups, sampled_groups
from rasp.automata.classes.periods import is_periodic, rival_words
from rasp.automata.classes.solvability import SolvableGroup, solvable_group
from rasp.automata.classes.witnesses import Witnesses
from rasp.automata.components import components, inner_effects
from rasp.automata.cycles import cycled_states, shortest_cycle
from rasp.automata.dfa import Dfa
from rasp.automata.tables import MAX_STATES, Budget, Undecided

# For each class: its name in print, what a "yes" means, and what a "no" means.
_MEANINGS = {
    "r_trivial": (
        "R-trivial",
        "`exists [j < i]` is enough, so softmax attention at a fixed precision can recognise it",
        "`exists [j < i]` is not enough, nor is softmax attention at a fixed precision",
    ),
    "crasp_end_marker": (
        "C-RASP, end marker",
        "counts decide it at a marker after the word; trained transformers tend to generalise to longer words",
        "counts cannot decide it at a marker after the word; trained transformers tend not to generalise",
    ),
    "crasp": (
        "C-RASP",
        "it has a `crasp` program: attention that only counts can recognise it at the last token",
        "it has no `crasp` program: attention that only counts cannot recognise it",
    ),
    "star_free": (
        "star-free",
        "it has a `brasp` program: masked hard attention can recognise it with no position encoding",
        "masked unique hard attention with no position encoding cannot recognise it",
    ),
    "ac0": (
        "AC0",
        "it has a `brasp, periodic` program: hard attention can recognise it with periodic positions",
        "unique hard attention cannot recognise it, with any position encoding",
    ),
    "solvable": (
        "solvable",
        "a constant number of layers can recognise it, with counts modulo primes",
        "it is NC1-complete: layers must grow with the length, unless TC0 = NC1, and log n of them are enough",
    ),
}
_CLASSES = list(_MEANINGS)
_SHORTEST_CYCLE_BUDGET = Budget(1_000)


class Classification:
    """A Boolean for each class, and `reasons` for those that are False. States are numbered as in `dfa`."""

    def __init__(self, dfa: Dfa, budget: Budget) -> None:
        self.dfa = dfa
        self._budget = budget
        self._table = np.array(dfa.transitions)
        self._cyclic = sorted((states for states in components(dfa.transitions) if len(states) > 1), key=len)
        self._say = Witnesses(dfa, Budget(max(budget.states, len(dfa))))
        self._outcomes: dict[str, str | Undecided | None] = {}
        self._known_groups: list[Group] = []
        self._more_groups = self._find_groups()
        self._too_many_images: Undecided | None = None

    @property
    def r_trivial(self) -> bool:
        return self._holds("r_trivial")

    @property
    def crasp_end_marker(self) -> bool:
        return self._holds("crasp_end_marker")

    @property
    def crasp(self) -> bool:
        return self._holds("crasp")

    @property
    def star_free(self) -> bool:
        return self._holds("star_free")

    @property
    def ac0(self) -> bool:
        return self._holds("ac0")

    @property
    def solvable(self) -> bool:
        return self._holds("solvable")

    @property
    def reasons(self) -> dict[str, str]:
        """For each class that the language is not in, a witness in words."""
        return {name: witness for name in _CLASSES if (witness := self.reason(name))}

    def reason(self, name: str) -> str | None:
        """The witness for one class, without deciding the later ones."""
        return outcome if isinstance(outcome := self._outcome(name), str) else None

    def as_dict(self) -> dict[str, Any]:
        """For JSON. A class that the budget leaves undecided is None."""
        outcomes = {name: self._outcome(name) for name in _CLASSES}
        undecided = {name: why.message for name, why in outcomes.items() if isinstance(why, Undecided)}
        return {
            "alphabet": list(self.dfa.alphabet),
            "states": len(self.dfa),
            "classes": {name: None if name in undecided else why is None for name, why in outcomes.items()},
            "reasons": self.reasons,
            "undecided": undecided,
        }

    def __str__(self) -> str:
        width = max(len(title) for title, _, _ in _MEANINGS.values())
        lines = [self._heading()]
        for title, answer, meaning, witness in self._rows():
            lines.append(f"{title:<{width}}  {answer:<3}  {meaning}")
            if witness:
                lines.append(f"{'':<{width + 7}}witness: {witness}")
        return "\n".join(lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        rows = (
            "".join(f'<td style="text-align:left">{html.escape(cell)}</td>' for cell in row) for row in self._rows()
        )
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table><caption>{html.escape(self._heading())}</caption>{body}</table>"

    def _heading(self) -> str:
        count = len(self.dfa)
        return f"{count:,} state{'s' * (count > 1)} over {' '.join(map(spelled, self.dfa.alphabet))}"

    def _rows(self) -> Iterator[tuple[str, str, str, str]]:
        for name, (title, yes, no) in _MEANINGS.items():
            outcome = self._outcome(name)
            if isinstance(outcome, Undecided):
                yield title, "?", outcome.message, ""
            else:
                yield (title, "yes", yes, "") if outcome is None else (title, "no", no, outcome)

    def _holds(self, name: str) -> bool:
        if isinstance(outcome := self._outcome(name), Undecided):
            raise outcome
        return outcome is None

    def _outcome(self, name: str) -> str | Undecided | None:
        """None if the language is in the class, a witness if it is not, and otherwise why that is not known."""
        tests: list[Callable[[], str | None]] = [
            self._round_trip,
            self._confusion_at_a_marker,
            self._confusion_at_the_last_token,
            self._cycle,
            self._rival_words,
            self._unsolvable_group,
        ]
        for earlier, test in zip(_CLASSES[: _CLASSES.index(name) + 1], tests):
            if earlier not in self._outcomes:
                try:
                    self._outcomes[earlier] = test()
                except Undecided:
                    message = f"`{earlier}` is undecided within the budget of {self._budget.states:,} states"
                    self._outcomes[earlier] = Undecided(message, hint="allow more states")
            if self._outcomes[earlier] is None:
                return None
        return self._outcomes[name]

    def _round_trip(self) -> str | None:
        return self._say.round_trip(self._cyclic[0]) if self._cyclic else None

    def _confusion_at_a_marker(self) -> str | None:
        for component in self._cyclic:
            if pair := confused_states(self.dfa.transitions, component, self._budget):
                return self._say.confusion(*pair, least_suffix=0)
        return None

    def _confusion_at_the_last_token(self) -> str | None:
        table, kept = merged_on_last_token(self.dfa)
        rows = table.tolist()
        for component in components(rows):
            if pair := confused_states(rows, component, self._budget):
                return self._say.confusion(int(kept[pair[0]]), int(kept[pair[1]]), least_suffix=1)
        return None

    def _cycle(self) -> str | None:
        """Listing the words' effects finds a shortest witness. The groups decide where there are too many."""
        with suppress(Undecided):
            found = shortest_cycle(self._table, _SHORTEST_CYCLE_BUDGET)
            return found and self._say.cycle(*found)
        for group in self._groups():
            loop = group.generators[0]
            return self._say.cycle(loop.word, [group.states[place] for place in cycled_states(loop.permutation)])
        return None

    def _rival_words(self) -> str | None:
        for group in self._groups():
            if not is_periodic(group):
                return self._say.rivals(rival_words(group, self._budget), group.states)
        return None

    def _unsolvable_group(self) -> str | None:
        for group in self._groups():
            # Every group on four states or fewer is solvable.
            if len(group.states) > 4 and (loops := _unsolvable_loops(group, self._budget)):
                return self._say.unsolvable([loop.word for loop in loops], group.states)
        return None

    def _groups(self) -> Iterator[Group]:
        """Each is found once, and only if asked for. If some are missing, this raises after the others."""
        yield from list(self._known_groups)
        while True:
            try:
                self._known_groups.append(next(self._more_groups))
            except StopIteration:
                break
            except BaseException:
                # Ctrl-C ends the generator, which would then look as if there were no more groups.
                self._known_groups, self._more_groups = [], self._find_groups()
                raise
            yield self._known_groups[-1]
        if self._too_many_images:
            raise self._too_many_images

    def _find_groups(self) -> Iterator[Group]:
        for component in self._cyclic:
            effects = inner_effects(self._table, component)
            try:
                yield from groups(effects, component, self._budget)
            except Undecided as error:
                self._too_many_images = error
                yield from sampled_groups(effects, component)

    def __reduce__(self) -> tuple[Any, ...]:
        return Classification, (self.dfa, self._budget)


def classify(dfa: Dfa, max_states: int = MAX_STATES) -> Classification:
    return Classification(dfa, Budget(max_states))


def _unsolvable_loops(group: Group, budget: Budget) -> list[Loop]:
    """A few short loops that generate a group that is not solvable, or none if the whole group is solvable."""
    chosen: list[Loop] = []
    generated = SolvableGroup()
    for loop in group.generators:
        if loop.permutation not in generated:
            chosen.append(loop)
            if (larger := solvable_group([loop.permutation for loop in chosen], budget)) is None:
                return chosen
            generated = larger
    return []
