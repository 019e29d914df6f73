"""A program while it is being made: a graph, and a name and a comment for each sequence that deserves a line.

Constructions add whatever might be of use. Only what the verdict reads is printed.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Lookup, Node, Op, Reducer, walk
from rasp.words import Atom

# What a reader pays for an attention, for one that is only `exists`, and for an entry of a table, where a test costs 1.
_ATTENTION_PRICE, _EXISTS_PRICE, _ENTRY_PRICE = 3.0, 1.8, 0.3

# A name is not final until the program is printed, since equal names are numbered then.
OWNER = "\0"
TWIN = f"{OWNER}_now"


@dataclass(frozen=True)
class Note:
    name: str
    comment: str
    optional: bool = False  # the sequence stands in its reader's line if it is short
    owner: Node | None = None  # whose name stands for `OWNER` in the name and the comment


class Draft:
    def __init__(self) -> None:
        self.graph = Graph()
        self.tokens = self.graph.apply(Op.STR, self.graph.token)
        self.before_i = self.graph.apply(Op.LT, self.graph.key(self.graph.position), self.graph.position)
        self.notes: dict[Node, Note] = {}
        self._lookups: dict[object, Lookup] = {}
        self._depths: dict[Node, int] = {}
        self._burdens: dict[Node, frozenset[Node]] = {}

    def named(self, node: Node, name: str, comment: str, optional: bool = False, owner: Node | None = None) -> Node:
        """Equal sequences are one node, which keeps its first name."""
        if node not in self.notes or (self.notes[node].optional and not optional):
            self.notes[node] = Note(name, comment, optional, owner)
        return node

    def named_twin(self, node: Node, original: Node, comment: str) -> None:
        """Of the sequence that differs from `original` by the mask j <= i. Alone, it takes that one's name."""
        self.named(node, TWIN, comment, owner=original)

    def apply(self, op: Op, *args: Node | Atom) -> Node:
        return self.graph.apply(op, *(arg if isinstance(arg, Node) else self.graph.const(arg) for arg in args))

    def joined(self, op: Op, parts: Iterable[Node]) -> Node:
        return reduce(lambda left, right: self.apply(op, left, right), parts)

    def is_among(self, node: Node, values: Sequence[Atom]) -> Node:
        if len(values) == 1:
            return self.apply(Op.EQ, node, values[0])
        return self.graph.apply(Op.IN, node, table=self._lookup(dict.fromkeys(values, True), is_list=False))

    def looked_up(self, key: Node, entries: Mapping[Atom, Atom | Node]) -> Node:
        """`entries[key(i)]`. The entries are all constants, or all sequences."""
        is_list = list(entries) == list(range(len(entries)))
        constants = {name: entry for name, entry in entries.items() if not isinstance(entry, Node)}
        result = self.graph.apply(Op.LOOKUP, key, table=self._lookup(constants, is_list and bool(constants)))
        for name, entry in entries.items():
            if isinstance(entry, Node):
                result = self.apply(Op.IF, self.apply(Op.EQ, key, name), entry, result)
        return result

    def past(
        self,
        reducer: Reducer,
        condition: Node,
        value: Node | None = None,
        default: Node | None = None,
        *,
        inclusive: bool = False,
    ) -> Node:
        """An attention to the positions j < i, or j <= i, at which the sequence `condition` holds."""
        graph = self.graph
        mask = graph.apply(Op.LE, graph.key(graph.position), graph.position) if inclusive else self.before_i
        return graph.attend(reducer, graph.all_of([mask, graph.key(condition)]), value and graph.key(value), default)

    def always(self, claim: Node, *, inclusive: bool) -> Node:
        return self.apply(Op.NOT, self.past(Reducer.EXISTS, self.apply(Op.NOT, claim), inclusive=inclusive))

    def depth(self, root: Node) -> int:
        for node in walk([root], self._depths):
            self._depths[node] = max(map(self._depths.__getitem__, node.inputs), default=0) + isinstance(node, Attend)
        return self._depths[root]

    def burden(self, root: Node) -> frozenset[Node]:
        """The attentions and tables that a program takes on by reading `root`."""
        for node in walk([root], self._burdens):
            parts = sorted({self._burdens[part] for part in node.inputs}, key=len) or [frozenset()]
            whole = parts[-1].union(*parts[:-1]) if len(parts) > 1 and parts[-2] else parts[-1]
            self._burdens[node] = whole | {node} if price([node]) else whole
        return self._burdens[root]

    def size(self, root: Node) -> float:
        """How much there is to read."""
        joins = sum(isinstance(node, Apply) and node.op in (Op.AND, Op.OR, Op.IF) for node in walk([root]))
        return joins + price(self.burden(root))

    def mentions(self, word: str, root: Node) -> bool:
        """Whether the word stands in the comment of a sequence that `root` reads."""
        return any(word in self.notes[node].comment for node in walk([root]) if node in self.notes)

    def _lookup(self, entries: Mapping[Atom, Atom], is_list: bool) -> Lookup:
        """Equal tables are one object, so that equal lookups are one node."""
        identity = (repr(entries), is_list)
        if identity not in self._lookups:
            backwards: dict[Atom, Atom] = {
                place - len(entries): entry for place, entry in enumerate(entries.values()) if is_list
            }
            self._lookups[identity] = Lookup({**entries, **backwards}, len(entries) if is_list else None)
        return self._lookups[identity]


def price(burden: Iterable[Node]) -> float:
    total = 0.0
    for node in burden:
        if isinstance(node, Attend):
            total += _EXISTS_PRICE if node.reducer is Reducer.EXISTS else _ATTENTION_PRICE
        elif isinstance(node, Apply) and node.op is Op.LOOKUP and node.table:
            total += 1 + _ENTRY_PRICE * (node.table.size or len(node.table.entries))
    return total
