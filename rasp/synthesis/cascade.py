"""The holonomy cascade: narrows down the state one level at a time, until the verdict is settled.

At first any state is possible. Each level remembers one value, which leaves fewer states possible where most were.
Where words permute the possible states, counters come first and undo the permutations. A star-free language needs no
counter, one in AC⁰ needs only the position, and any solvable one needs finitely many.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto

import numpy as np

from rasp.automata.tables import Codes
from rasp.graph.nodes import Node, Op
from rasp.synthesis.draft import Draft
from rasp.synthesis.expressions import Expresser
from rasp.synthesis.frames import Frames
from rasp.synthesis.knowledge import Knowledge, TooLarge, explored
from rasp.synthesis.machine import Machine
from rasp.synthesis.memories import Rounding, remember, tiling
from rasp.synthesis.remainders import Remainder, remainders
from rasp.synthesis.signals import BOOLEANS, Role, Signal
from rasp.synthesis.tallies import Tally, tally_of
from rasp.synthesis.wording import Wording, narrowing, state_set
from rasp.words import Atom

MAX_DEPTH = 100
MAX_SITUATIONS = 5_000

# Past this many situations, those that no later level needs to tell apart are merged, and a summary stands for them.
_ROOMY = 64
_CASES_LISTED, _LONGEST_LABEL = 200, 12


class Form(IntEnum):
    """What a program may use besides `rightmost`: nothing, the position, or counts. Each is named for its class."""

    STAR_FREE = auto()
    AC0 = auto()
    SOLVABLE = auto()


@dataclass(frozen=True)
class Limits:
    form: Form
    depth: int = MAX_DEPTH
    situations: int = MAX_SITUATIONS

    def to_beat(self, depth: int, situations: int) -> Limits:
        """Once there is a program, another try is given up as soon as it is deeper, or much larger."""
        return Limits(self.form, min(self.depth, depth), min(self.situations, max(4 * _ROOMY, 2 * situations)))


class Cascade:
    """`can_round` says whether another `Rounding` would have made a difference."""

    def __init__(self, draft: Draft, letter: Signal, machine: Machine, rounding: Rounding, limits: Limits) -> None:
        self._draft = draft
        self._wording = Wording(letter.tokens)
        self.can_round = False
        self.most_situations = 1
        self.knowledge = explored(machine, 0, lambda *_: 0, limits.situations)[0].adding(letter)
        self._summarise([])
        # A level need not read the deepest one before it, so there may be more levels than depth.
        for _ in range(2 * limits.depth + len(Form)):
            if self.knowledge.suffices():
                return
            core, places = self.knowledge.merged([s for s in self.knowledge.signals if s.role is Role.REMAINDER])
            frames = Frames(core)
            if frames.twists:
                self._count(_allowed_remainders(frames, core, limits), places)
                continue
            tiles = tiling(core, frames, places, rounding)
            self.can_round |= tiles.can_round
            self.knowledge, gained = remember(draft, self._wording, self.knowledge, tiles)
            if draft.depth(gained[0].node) > limits.depth:
                break
            self._summarise([signal.node for signal in gained])
        raise TooLarge(f"the program would be over {limits.depth} attentions deep")

    def _count(self, wanted: Sequence[Remainder], places: Codes) -> None:
        """All the conditions are written first, so that the counters stand side by side."""
        tallies = []
        for remainder in wanted:
            steps = np.ones_like(self.knowledge.moves) if remainder.steps is None else remainder.steps[places]
            # Adding m - 1 is taking 1 away.
            steps = np.where(2 * steps > remainder.modulus, steps - remainder.modulus, steps)
            tallies.append(tally_of(self._draft, self.knowledge.signals, steps))
        situations = np.arange(len(self.knowledge))
        for remainder, tally in zip(wanted, tallies):
            tally = Tally({weight: condition.at(situations) for weight, condition in tally.conditions.items()})
            situations = situations[self._add_counter(tally, remainder.modulus)]
            self._summarise(None)

    def _add_counter(self, tally: Tally, modulus: int) -> Codes:
        """Gives the old situation of each new one."""
        draft, before, steps = self._draft, self.knowledge, tally.steps.tolist()
        after, origins, held = before.remembering(0, lambda old, letter, total: (total + steps[old][letter]) % modulus)
        values = BOOLEANS if modulus == 2 else tuple(range(modulus))

        def reduced(inclusive: bool) -> Node:
            node = draft.apply(Op.MOD, tally.total(draft, inclusive=inclusive), modulus)
            return draft.apply(Op.EQ, node, 1) if modulus == 2 else node

        signals = [Signal(reduced(False), after.column(held), values, Role.REMAINDER)]
        if draft.depth(signals[0].node):
            if modulus == 2:
                name, what = tally.name(self._wording, "odd", "odd"), "Whether this count over the tokens {} is odd."
            else:
                name = f"{tally.name(self._wording, 'count', 'sum')}_mod_{modulus}"
                what = f"A sum over the tokens {{}}, modulo {modulus}."
            cells = (signals[0].cells + tally.steps[origins]) % modulus
            signals.append(Signal(reduced(True), cells, values, Role.INCLUSIVE))
            draft.named(signals[0].node, name, what.format("before i") + narrowing(before, after, origins, held))
            draft.named_twin(signals[1].node, signals[0].node, what.format("up to and including i"))
            tally.name_conditions(draft, signals[0].node)
        elif modulus == 2:
            draft.named(signals[0].node, "odd_position", "Whether i is odd. Positions count from 0.")
        self.knowledge = after.adding(*signals)
        return origins

    def _summarise(self, kept: Sequence[Node] | None) -> None:
        """Numbers the situations, so that any later target is a table of that number and the letter. The smaller number
        that only follows the possible states is mostly enough, and is offered too where a table can give it.

        Unless `kept` is None, it may first forget all but the possible states and those sequences.
        """
        before = after = self.knowledge
        places, self.most_situations = np.arange(len(before)), max(self.most_situations, len(before))
        if kept is not None and len(before) > _ROOMY:
            after, places = before.merged([signal for signal in before.signals if signal.node in kept])
        core, classes = after.merged([])
        summaries = [self._summary(before, after, places, np.arange(len(after)))]
        if len(core) < len(after):
            summaries.insert(0, self._summary(before, core, classes[places], classes))
        signals = [signal for signal in after.signals if signal.role is not Role.SUMMARY]
        self.knowledge = replace(after, signals=[*signals, *filter(None, summaries)])

    def _summary(self, before: Knowledge, numbered: Knowledge, old: Codes, new: Codes) -> Signal | None:
        """The number of the situation of `numbered`, which `old` and `new` give before and after forgetting."""
        count = len(numbered)
        values: tuple[Atom, ...] = tuple(range(count))
        if count == 1:
            return Signal(self._draft.graph.const(0), before.column(new), values, Role.SUMMARY)
        sets = [state_set(numbered.machine, states) for states in numbered.possible[:_CASES_LISTED]]
        name, comment = "known", f"What is known of the tokens before i, as one of {count} cases."
        if len(set(sets)) == count and all(map(str.isdigit, sets)):
            name, comment, values = "state", "The state before i.", tuple(map(int, sets))
        elif count <= _ROOMY // 2 and max(map(len, sets)) <= _LONGEST_LABEL:
            name, comment = "possible", "The states that are still possible before i."
            comment += " Primes mark cases that go on differently." * (len(set(sets)) < count)
            values = tuple(
                text.strip("{}").replace(",", "") + "'" * sets[:k].count(text) for k, text in enumerate(sets)
            )
        table = Expresser(self._draft, before.signals).tabulate(before.column(old), values)
        return table and Signal(self._draft.named(table.node, name, comment), before.column(new), values, Role.SUMMARY)


def _allowed_remainders(frames: Frames, core: Knowledge, limits: Limits) -> list[Remainder]:
    """The whole machine never needs more than its class allows, but a factor of it may."""
    if limits.form > Form.STAR_FREE:
        wanted = remainders(frames.twists, core.moves.shape, limits.situations)
        if limits.form > Form.AC0 or all(remainder.steps is None for remainder in wanted):
            return wanted
    raise TooLarge("the program would count more than the language needs")
