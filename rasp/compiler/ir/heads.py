"""The attention node of the head form: what one head computes, and the rule by which the head chooses positions."""

from __future__ import annotations

from dataclasses import dataclass

from rasp.graph.conditions import Comparison
from rasp.graph.nodes import Attend, Key, Node, Reducer
from rasp.transformer.masks import Mask


@dataclass(frozen=True)
class HeadRule:
    """The positions under a mask that satisfy a conjunction, and which of them a head takes."""

    reducer: Reducer  # EXISTS where it does not matter which
    mask: Mask
    keys: Node | None = None  # a Boolean sequence, read at j
    equalities: tuple[Comparison, ...] = ()  # between integers that have no finite list of values
    clauses: tuple[Node, ...] = ()  # pairwise Booleans, to be tabulated
    position: Node | None = None  # instead of all those: the one position to read
    rank: Node | None = None  # the sequence whose extreme MAX and MIN look for
    by: tuple[
        Node, ...
    ] = ()  # pairwise numbers: each keeps, of the positions that are left, those where it is greatest
    top: Node | None = None  # for a count by a score: a bound on the score, which the counted positions reach

    def is_decisive(self, start: bool) -> bool:
        """Whether the head gives its default when nothing matches, in a model with or without a start token.

        It does if only the mask can fail, or if it sees the start token, which scores above any mismatch of finite
        parts and holds zeros.
        """
        if not (self.keys or self.clauses or self.equalities):
            return True
        return start and not self.mask.anticausal and not self.equalities


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class OneHead(Attend):
    """A count, a mean, or the value at one position. The value is one sequence at j, and the default a constant.

    A head must attend somewhere. So where nothing matches and the rule is not decisive, it gives the value at a visible
    position that does not match. All nodes with the same rule take the same position, so one of them can fetch what
    shows the mismatch. `printer.py` spells this meaning out as ordinary attentions.
    """

    rule: HeadRule

    @property
    def fetches(self) -> bool:
        return self.reducer in (Reducer.LEFTMOST, Reducer.RIGHTMOST)

    @property
    def inputs(self) -> tuple[Node, ...]:
        hidden = filter(None, (self.rule.position, self.rule.rank))
        return (self.condition, self.value, self.default, *self.rule.by, *hidden)


def averages(node: Node) -> bool:
    """Whether it is an attention that no leftmost or rightmost head can compute."""
    return isinstance(node, Attend) and node.reducer in (Reducer.COUNT, Reducer.SUM, Reducer.MEAN)


def sequence_of(node: Node) -> Node:
    """What a `Key` reads. A constant is the same on both sides."""
    return node.sequence if isinstance(node, Key) else node
