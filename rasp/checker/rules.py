"""What the rules of `brasp` and `crasp` have in common: one pass that reports each breach, inputs first."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

from rasp.graph.built import Built
from rasp.graph.conditions import comparison, offsets, pairwise_conjuncts, reach, split
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Op, Position, walk


@dataclass(frozen=True)
class Breach:
    node: Node
    message: str
    hint: str
    option: str | None = None  # the option that would allow it
    part: Node | None = None  # the piece of an attention's condition that is at fault


def is_periodic(node: Node) -> bool:
    """Whether it is `i % m` for a constant m."""
    match node:
        case Apply(op=Op.MOD, args=(Position(), Const(kind=Kind.INT, value=int(modulus)))):
            return modulus > 0
    return False


class Rules(ABC):
    name: ClassVar[str]

    def __init__(self, built: Built) -> None:
        self.graph = built.graph
        self._seen: set[Node] = set()
        self._outside: set[Node] = set()  # nodes that no option would allow, and those that read them
        # Thousands of attentions share a few masks.
        self._is_mask = cache(self._restricts_offset)
        self._split = cache(partial(split, self.graph))
        self._reach = cache(partial(reach, self.graph))

    def breaches(self, root: Node) -> Iterator[Breach]:
        """Those that no earlier call has reported. What reads a node outside the dialect is not judged."""
        for node in walk([root], self._seen, self.operands):
            self._seen.add(node)
            if self._outside and not self._outside.isdisjoint(self.operands(node)):
                self._outside.add(node)
            elif is_periodic(node):
                yield self.needs("periodic", node, "the remainder of a position")
            elif breach := self._check(node):
                if breach.option is None:
                    self._outside.add(node)
                yield breach

    def needs(self, option: str, node: Node, what: str, part: Node | None = None) -> Breach:
        hint = f"add it to the directive: @dialect {self.name}, {option}"
        return Breach(node, f"in {self.name}, {what} needs the option {option}", hint, option, part)

    def has_no_by(self, node: Attend) -> Breach:
        return Breach(node, f"{self.name} has no attention by a numeric score", "`by` needs @dialect rasp")

    def operands(self, node: Node) -> tuple[Node, ...]:
        """The inputs that are used as values. The positions in a mask and in `i % m` are not."""
        if isinstance(node, Attend):
            return (*self.condition(node)[1], node.value, node.default)
        return () if is_periodic(node) else node.inputs

    def condition(self, node: Attend) -> tuple[list[Node], list[Node]]:
        """The conjuncts that only restrict j - i, and the others. The graph does not tell mask from condition."""
        parts = pairwise_conjuncts(self.graph, node.condition)
        return list(filter(self._is_mask, parts)), [part for part in parts if not self._is_mask(part)]

    def _restricts_offset(self, part: Node) -> bool:
        compared = comparison(self.graph, part)
        return compared is not None and offsets(self.graph, compared) is not None

    @abstractmethod
    def _check(self, node: Node) -> Breach | None:
        """The rule that this node breaks, given that its operands break none."""
