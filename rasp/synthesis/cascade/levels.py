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
from rasp.synthesis.cascade.frames import Frames, Twist
from rasp.synthesis.cascade.memories import Rounding, remember, tiling
from rasp.synthesis.cascade.remainders import Remainder, remainders
from rasp.synthesis.cascade.summaries import ROOMY, condensed, summarised
from rasp.synthesis.draft import Draft
from rasp.synthesis.knowledge import Knowledge, TooLarge, explored
from rasp.synthesis.machine import Machine
from rasp.synthesis.signals import BOOLEANS, Role, Signal
from rasp.synthesis.tallies import Tally, modular_tally
from rasp.synthesis.wording import Wording, narrowing

MAX_DEPTH = 100
MAX_SITUATIONS = 8_000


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
    may_hint: bool = True  # factors may not, since they must read the same letters

    def to_beat(self, depth: int, situations: int) -> Limits:
        """Once there is a program, another try is given up as soon as it is deeper, or much larger."""
        return replace(
            self, depth=min(self.depth, depth), situations=min(self.situations, max(4 * ROOMY, 2 * situations))
        )


class Cascade:
    """`can_round` says whether another `Rounding` would have made a difference."""

    def __init__(self, draft: Draft, letter: Signal, machine: Machine, rounding: Rounding, limits: Limits) -> None:
        self._draft = draft
        self._wording = Wording(letter.tokens)
        self.can_round = False
        self.most_situations = 1
        self.knowledge = summarised(draft, explored(machine, 0, lambda *_: 0, limits.situations)[0].adding(letter))
        # A level need not read the deepest one before it, so there may be more levels than depth.
        for _ in range(2 * limits.depth + len(Form)):
            if self.knowledge.suffices():
                return
            core, places = self.knowledge.merged([s for s in self.knowledge.signals if s.role is Role.REMAINDER])
            frames = Frames(core)
            # A level is only sure to narrow the largest sets. Counters for smaller ones would be needed again later.
            largest = max(map(len, frames.seated))
            if twists := [twist for twist in frames.twists if len(twist.permutations[0]) == largest]:
                self._count(_allowed_remainders(twists, core, limits), places)
                continue
            tiles = tiling(core, frames, places, rounding)
            self.can_round |= tiles.can_round
            self.knowledge, gained = remember(draft, self._wording, self.knowledge, tiles)
            if draft.depth(gained[0].node) > limits.depth:
                break
            self.most_situations = max(self.most_situations, len(self.knowledge))
            self.knowledge = condensed(draft, self.knowledge, gained, may_hint=limits.may_hint)
        raise TooLarge(f"the program would be over {limits.depth} attentions deep")

    def _count(self, wanted: Sequence[Remainder], places: Codes) -> None:
        """All the conditions are written first, so that the counters stand side by side."""
        tallies = []
        for remainder in wanted:
            steps = np.ones_like(self.knowledge.moves) if remainder.steps is None else remainder.steps[places]
            tallies.append(modular_tally(self._draft, self.knowledge.signals, steps, remainder.modulus))
        situations = np.arange(len(self.knowledge))
        for remainder, tally in zip(wanted, tallies):
            situations = situations[self._add_counter(tally.at(situations), remainder.modulus)]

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
            stem, fallback = ("odd", "odd") if modulus == 2 else ("count", "sum")
            name = fallback if before.has_hints else tally.name(self._wording, stem, fallback)
            what = "Whether this count over the tokens {} is odd."
            if modulus > 2:
                name, what = f"{name}_mod_{modulus}", f"A sum over the tokens {{}}, modulo {modulus}."
            cells = (signals[0].cells + tally.steps[origins]) % modulus
            signals.append(Signal(reduced(True), cells, values, Role.INCLUSIVE))
            draft.named(signals[0].node, name, what.format("before i") + narrowing(before, after, origins, held))
            draft.named_twin(signals[1].node, signals[0].node, what.format("up to and including i"))
            tally.name_conditions(draft, signals[0].node)
        elif modulus == 2:
            draft.named(signals[0].node, "odd_position", "Whether i is odd. Positions count from 0.")
        self.knowledge = summarised(draft, after.adding(*signals))
        self.most_situations = max(self.most_situations, len(after))
        return origins


def _allowed_remainders(twists: Sequence[Twist], core: Knowledge, limits: Limits) -> list[Remainder]:
    """The whole machine never needs more than its class allows, but a factor of it may."""
    if limits.form > Form.STAR_FREE:
        wanted = remainders(twists, core.moves.shape, limits.situations)
        if limits.form > Form.AC0 or all(remainder.steps is None for remainder in wanted):
            return wanted
    raise TooLarge("the program would count more than the language needs")
