"""The form between a program and its realistic weights: slots of the residual stream, and what writes each.

Up to a stated length every sequence has finitely many values. A *slot* gives each of them a dimension, and holds a 1 in
that of the present value. So the stream has nearly the same length on every word, and a layer norm divides by a number
that is known in advance. At the start token, every slot that a head may read is 0.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rasp.compiler.provenance import Purpose
from rasp.transformer.weights import Array


@dataclass(frozen=True, eq=False)
class Slot:
    purpose: Purpose
    codes: Array  # the value that each dimension stands for, as `Tables` numbers them
    possible: Array  # positions by dimensions: whether the value can occur there
    writer: Embedded | Gates | Pick | Total | Peaks

    @property
    def size(self) -> int:
        return len(self.codes)

    @property
    def is_clean(self) -> bool:
        """Whether it holds 0s and a 1 but for rounding. Heads magnify errors, so they read only such slots."""
        return isinstance(self.writer, Embedded | Gates)

    @property
    def inputs(self) -> list[Slot]:
        match self.writer:
            case Gates():
                return list(self.writer.inputs)
            case Peaks():
                return [self.writer.total, self.writer.word]
            case Pick() | Total():
                sides = [slot for block in self.writer.scores.blocks for slot in (block.query, block.key)]
                return [*sides, *self.writer.values]
        return []


@dataclass(frozen=True, eq=False)
class Embedded:
    by: Literal["token", "position", "start"]
    states: Array  # the dimension that is 1, for each token or position


@dataclass(frozen=True, eq=False)
class Gates:
    """A table as a list of cases, of which exactly one holds. A case asks each input to be among some of its values.

    A case takes two neurons, whose difference is flat at 0 and flat at 1. That removes the errors of the inputs.
    """

    inputs: dict[Slot, Array]  # dimensions by cases: the values that pass, or none if the case does not ask
    states: Array  # the dimension that each case sets


@dataclass(frozen=True, eq=False)
class Block:
    """A part of a head's score: `(Q @ K.T)[a, b]` where the query's slot holds a and the key's holds b."""

    query: Slot
    key: Slot
    Q: Array
    K: Array
    alike: bool = False  # the positions that pass have equal keys here, so an error in the query cannot reorder them


@dataclass(frozen=True, eq=False)
class Scores:
    """A position scores `-penalty` for each test that it fails. The start token scores `start`.

    `order` ranks the positions that pass: it lies within `reach` of 0, in steps of `step`, with `ties` at each at most.
    """

    causal: bool
    tests: tuple[Block, ...]
    penalty: float
    start: float
    to_start: tuple[Block, ...]  # these give the start token its score, and make it attend to itself
    order: Block | None = None
    reach: float = 0
    step: float = 0
    ties: int = 1

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (*self.tests, *self.to_start, *filter(None, [self.order]))


@dataclass(frozen=True, eq=False)
class Pick:
    """A head that copies the value at its best position. The start token wins if none passes, and gives `default`."""

    scores: Scores
    values: dict[Slot, Array]
    default: int


@dataclass(frozen=True, eq=False)
class Total:
    """A head that adds up integers of size `largest` at most, at up to `terms` positions.

    The start token weighs as much as `terms` positions, so its share r of the attention lies from 1/2 to 1. The head
    writes two numbers: the sum times r / (largest * terms), and r - 3/4.
    """

    scores: Scores
    values: dict[Slot, Array]
    largest: int
    terms: int


@dataclass(frozen=True, eq=False)
class Peaks:
    """Turns a `Total` into a dimension for each sum from `lowest` up, which peaks at that sum with height r.

    With z for the sum, the peak at c is relu(z - c + 1) - 2 relu(z - c) + relu(z - c - 1). It is not flat at its top,
    so only gates read it.
    """

    total: Slot
    word: Slot
    lowest: int
