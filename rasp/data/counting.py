"""Draws a machine's words exactly uniformly, by counting the prefixes that reach each state.

The counts go forwards, a layer for each length, so all lengths and both verdicts share them. A word is drawn backwards:
a last state, then a move into it, and so on, each in proportion to the prefixes behind it.

Counts have hundreds of digits, which numpy cannot hold. So a state has a *weight*, `total * 2^exponent`, and a move
into it owns as many of the `total` *slots* as its source's weight needs, rounded up. Only a move's last slot can be
partly empty. A draw that lands there tosses an exact coin for the part that is full, and starts again if it loses.
Each move is thus taken with probability weight(source) / weight(target), and along any word these multiply to
1 / weight(end). Rounding costs a rare restart, and no bias.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasp.automata.tables import MAX_STATES, Undecided
from rasp.data.machines import Machine, sorted_rows
from rasp.data.subject import Verdict, spelled
from rasp.errors import RaspError

Integers = NDArray[np.int64]

COUNTER_MOVES = 20_000_000  # over all the layers, at the default max_states
AUTOMATON_MOVES = 2_000_000_000

WEIGHT_BITS = 36  # the slots of 2^26 moves then still add up within 63 bits
_LAYER_MOVES = 1 << 23
_LAYER_OVERHEAD = 64  # in moves, for the memory of its arrays
STRETCH_MOVES = 1 << 21
STRETCHES_KEPT = 8  # the layers of any others are worked out again when a draw passes through them
_TOKENS_AT_ONCE = 1 << 23


class _Weights(NamedTuple):
    totals: Integers
    exponents: Integers


class _Frontier(NamedTuple):
    states: Integers
    weights: _Weights


class _Layer:
    """Moves sorted by their target. `moves` holds the source of each, times `letters`, plus its letter."""

    def __init__(self, before: _Weights, moves: Integers, starts: Integers, letters: int) -> None:
        self._before, self._letters, self._moves = before, letters, moves.astype(np.int32)
        sources = moves // letters
        levels = before.exponents + np.maximum(np.frexp(before.totals)[1] - WEIGHT_BITS, 0)
        exponents = np.maximum.reduceat(levels[sources], starts)
        shifts = exponents.repeat(np.append(starts[1:], len(moves)) - starts) - before.exponents[sources]
        slots = -(-before.totals[sources] >> np.minimum(shifts, 63))
        self._ends = slots.cumsum()
        self._firsts = self._ends[starts] - slots[starts]
        self.weights = _Weights(np.add.reduceat(slots, starts), exponents)

    def back(self, targets: Integers, rng: np.random.Generator) -> tuple[Integers, Integers, list[int]]:
        """For each target a source and a letter, and the draws that must start again."""
        slots = self._firsts[targets] + rng.integers(self.weights.totals[targets])
        chosen = self._ends.searchsorted(slots, side="right")
        sources, letters = np.divmod(self._moves[chosen], self._letters)
        lost = []
        last = (self._ends[chosen] - slots == 1).nonzero()[0]
        for draw in last[self.weights.exponents[targets[last]] > 0].tolist():
            shift = int(self.weights.exponents[targets[draw]] - self._before.exponents[sources[draw]])
            full = (int(self._before.totals[sources[draw]]) - 1) % (1 << shift) + 1
            if random.Random(rng.bytes(32)).getrandbits(shift) >= full:
                lost.append(draw)
        return sources, letters, lost


@dataclass
class _Stretch:
    """Consecutive layers, each with the verdicts of its states."""

    after: int  # the length before its first layer
    frontier: _Frontier
    layers: list[tuple[_Layer, NDArray[np.int8]]] | None
    moves: int = 0


class Counts:
    def __init__(self, machine: Machine, max_states: int = MAX_STATES) -> None:
        self._machine = machine
        self._budget = COUNTER_MOVES * max_states // MAX_STATES // machine.cost
        self._frontier = _Frontier(machine.start[None], _Weights(np.ones(1, np.int64), np.zeros(1, np.int64)))
        self._stretches = [_Stretch(0, self._frontier, [])]
        self._verdicts = bytearray(1)  # by length, a bit for each verdict that occurs
        self._spent = 0

    @property
    def reached(self) -> int:
        return len(self._verdicts) - 1

    def reaches(self, length: int) -> bool:
        """Counts on to that length, unless the counters' vectors outgrow the budget."""
        machine = self._machine
        if machine.states is not None and machine.states * machine.letters * length > AUTOMATON_MOVES:
            raise RaspError(
                f"the automaton's {machine.states:,} states times {machine.letters:,} tokens times a length of "
                f"{length:,} is more than the limit of {AUTOMATON_MOVES:,}"
            )
        while self.reached < length:
            moves = len(self._frontier.states) * machine.letters
            # Layers seldom shrink, so once a part of the budget is gone, their size shows whether the rest will do.
            ahead = moves * (length - self.reached if self._spent > self._budget // 16 else 1)
            if machine.states is None and (self._spent + ahead > self._budget or moves > _LAYER_MOVES):
                return False
            try:
                self._extend(moves)
            except Undecided:
                return False
        return True

    def has(self, length: int, verdict: Verdict) -> bool:
        return bool(self._verdicts[length] >> verdict & 1)

    def draw(self, lengths: Sequence[int], verdict: Verdict, rng: np.random.Generator) -> list[str]:
        """A word for each length, which must have one."""
        words = [""] * len(lengths)
        pending = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
        while pending:
            size = max(1, _TOKENS_AT_ONCE // max(lengths[pending[0]], 256))
            batch, pending = pending[:size], pending[size:]
            rows, lost = self._walk(np.array([lengths[index] for index in batch]), verdict, rng)
            text, width = spelled(rows.T), len(rows)
            for place, index in enumerate(batch):
                words[index] = text[place * width : place * width + lengths[index]]
            pending[:0] = [batch[place] for place in sorted(lost)]
        return words

    def _walk(
        self, lengths: Integers, verdict: Verdict, rng: np.random.Generator
    ) -> tuple[NDArray[np.uint32], set[int]]:
        """The lengths fall, and each word joins the walk at its own. A column of the result is a word."""
        longest = int(lengths[0])
        walking = (-lengths).searchsorted(-np.arange(longest + 1), side="right").tolist()
        rows = np.zeros((longest, len(lengths)), np.uint32)
        states, lost, top = np.zeros(0, np.int64), set[int](), longest
        for stretch in reversed([stretch for stretch in self._stretches if stretch.after < longest]):
            layers = stretch.layers or self._again(stretch, top)
            for length in range(top, stretch.after, -1):
                layer, verdicts = layers[length - stretch.after - 1]
                if joining := walking[length] - len(states):
                    ending = _Layer(layer.weights, (verdicts == verdict).nonzero()[0], np.zeros(1, np.int64), 1)
                    last, _, missed = ending.back(np.zeros(joining, np.int64), rng)
                    lost.update(len(states) + draw for draw in missed)
                    states = np.concatenate([states, last])
                states, rows[length - 1, : len(states)], missed = layer.back(states, rng)
                lost.update(missed)
            top = stretch.after
        return rows, lost

    def _extend(self, moves: int) -> None:
        layer, verdicts, frontier = self._next(self._frontier)
        stretch = self._stretches[-1]
        if stretch.moves > STRETCH_MOVES:
            stretch = _Stretch(self.reached, self._frontier, [] if len(self._stretches) < STRETCHES_KEPT else None)
            self._stretches.append(stretch)
        if stretch.layers is not None:
            stretch.layers.append((layer, verdicts))
        stretch.moves += moves + _LAYER_OVERHEAD
        self._frontier, self._spent = frontier, self._spent + moves
        self._verdicts.append(int(np.bitwise_or.reduce(1 << verdicts)))

    def _again(self, stretch: _Stretch, length: int) -> list[tuple[_Layer, NDArray[np.int8]]]:
        frontier, layers = stretch.frontier, []
        for _ in range(length - stretch.after):
            layer, verdicts, frontier = self._next(frontier)
            layers.append((layer, verdicts))
        return layers

    def _next(self, frontier: _Frontier) -> tuple[_Layer, NDArray[np.int8], _Frontier]:
        targets = self._machine.step(frontier.states).reshape(-1, frontier.states.shape[1])
        moves, starts = sorted_rows(targets)
        layer, states = _Layer(frontier.weights, moves, starts, self._machine.letters), targets[moves[starts]]
        return layer, states[:, -1].astype(np.int8), _Frontier(states, layer.weights)
