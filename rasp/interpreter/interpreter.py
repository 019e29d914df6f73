"""Runs a built program on words.

Words are put end to end and computed together, one node at a time. A plan fixes the order of the nodes, and frees each
column after its last reader. Long words get a plan with shortcuts, and one short word in a large program gets a grid.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Attend, Const, Kind, Node, Position, walk
from rasp.heap import keep_freed_memory
from rasp.interpreter.columns.arrays import Array
from rasp.interpreter.columns.column import Column, constant, faults_where
from rasp.interpreter.columns.layout import WordLayout
from rasp.interpreter.pairs.formulas import Formulas
from rasp.interpreter.pairs.grid import suits_grid
from rasp.interpreter.pairs.worksheet import Worksheet
from rasp.interpreter.sequences import SequenceEvaluator
from rasp.interpreter.shortcuts import shortcut
from rasp.words import Atom, Words, blame

_BATCH_TOKENS = 1 << 16  # run together: enough to hide Python's overhead, and few enough to stay in the cache
_PLANS_KEPT = 32
LONG_WORD = 256  # tokens, from which shortcuts pay for their extra steps
LARGE_PROGRAM, SHORT_WORD = 1000, 96  # nodes and tokens


class _Way(Enum):
    PLAIN = auto()
    SHORTCUTS = auto()
    GRID = auto()


@dataclass(frozen=True)
class _Plan:
    constants: dict[Node, Column]
    shortcuts: dict[Node, Node]  # computed in place of each key
    steps: list[tuple[Node, list[Node]]]  # each node, and those that nothing reads after it


class Interpreter:
    """Keeps what it has worked out about the program, so one interpreter should serve many words."""

    def __init__(self, built: Built) -> None:
        self._built = built
        self._formulas = Formulas(built.graph.copy())
        self._plans: dict[tuple[tuple[Node, ...], _Way], _Plan] = {}

    def run(self, binding: Binding, words: Words, only_last: bool = False) -> Iterator[tuple[Array, Array]]:
        """For a group of words at a time: the values end to end, and where each word ends.

        With `only_last`, faults before a word's end do not count.
        """
        node = binding.node
        self._require_within_limit(words)
        for first, group in _groups(words):
            sheet = self._evaluate((node,), group)
            layout = sheet.layout
            column = sheet.columns[node].spread(layout.size)
            if column.faults is not None:
                last = layout.indices + 1 == layout.word_ends
                faults = faults_where(last, column.faults) if only_last else column.faults
                if faults is not None:
                    word = first + int(layout.ends.searchsorted((faults != 0).argmax(), side="right"))
                    raise blame(sheet.faults.error(faults, node, binding.origin), word, len(words.lengths))
            yield column.array(), layout.ends

    def run_past_faults(self, node: Node, words: Words) -> Iterator[tuple[Array, Array]]:
        """For a group of words at a time: the values end to end, and where a fault makes them meaningless."""
        self._require_within_limit(words)
        for _, group in _groups(words):
            column = self._evaluate((node,), group).columns[node].spread(len(group.codes))
            yield column.array(), np.zeros(len(group.codes), bool) if column.faults is None else column.faults != 0

    def arrays(self, nodes: Sequence[Node], word: Words, output: Binding | None) -> list[Array]:
        """Each as `run` would give it, or with None at its faults. Only a fault of `output` raises."""
        self._require_within_limit(word)
        sheet = self._evaluate(tuple(nodes), word)
        if output is not None and output.node in nodes and (faults := sheet.columns[output.node].faults) is not None:
            raise sheet.faults.error(faults, output.node, output.origin)
        columns = (sheet.columns[node].spread(sheet.layout.size) for node in nodes)
        return [column.array() if column.faults is None else np.array(column.atoms(), object) for column in columns]

    def continuation(self, prompt: Words) -> Iterator[Atom]:
        """The endless tokens with which a decoder goes on from one word."""
        from rasp.interpreter.decoding.stepper import decode

        self._require_within_limit(prompt)
        return decode(self._built, self._formulas, prompt, self._last_value)

    def _require_within_limit(self, words: Words) -> None:
        if self._built.max_len and (error := self._built.past_max_len(int(words.lengths.max(initial=0)))):
            raise blame(error, int(words.lengths.argmax()), len(words.lengths))

    def _last_value(self, binding: Binding, word: Words) -> Atom:
        node = binding.node
        sheet = self._evaluate((node,), word)
        last = sheet.columns[node].take(np.array([sheet.layout.size - 1]))
        if last.faults is not None and last.faults.any():
            raise sheet.faults.error(last.faults, node, binding.origin)
        value: Atom = last.atoms()[0]
        return value

    def _plan(self, roots: tuple[Node, ...], way: _Way) -> _Plan:
        if (plan := self._plans.get((roots, way))) is not None:
            return plan
        inputs: dict[Node, Sequence[Node]] = {}
        shortcuts: dict[Node, Node] = {}

        def needs(node: Node) -> Sequence[Node]:
            # The nodes of a shortcut are new, so they would not be allowed to mix strings and numbers.
            may_mix = Kind.STR in node.kind and node in self._built.token_carriers
            if way is _Way.SHORTCUTS and not may_mix and (other := shortcut(self._formulas.graph, node)):
                shortcuts[node], inputs[node] = other, [other]
            elif way is _Way.GRID and isinstance(node, Attend) and suits_grid(node):
                inputs[node] = [read for part in node.inputs for read in self._formulas.read(part)]
            else:
                inputs[node] = self._formulas.needs(node)
            return inputs[node]

        order = list(walk(roots, inputs=needs))
        steps: dict[Node, list[Node]] = {node: [] for node in order if not isinstance(node, Const | Position)}
        last_readers = {read: node for node in order for read in inputs[node] if read in steps}
        for node in last_readers.keys() - roots:
            steps[last_readers[node]].append(node)
        constants: dict[Node, Column] = {node: constant(node.value) for node in order if isinstance(node, Const)}
        if len(self._plans) >= _PLANS_KEPT:
            self._plans.clear()
        plan = self._plans[roots, way] = _Plan(constants, shortcuts, list(steps.items()))
        return plan

    def _way(self, layout: WordLayout) -> _Way:
        if layout.longest >= LONG_WORD:
            return _Way.SHORTCUTS
        one_short_word = layout.size == layout.longest <= SHORT_WORD
        return _Way.GRID if one_short_word and len(self._built.graph) >= LARGE_PROGRAM else _Way.PLAIN

    def _evaluate(self, roots: tuple[Node, ...], words: Words) -> Worksheet:
        keep_freed_memory()
        sheet = Worksheet(WordLayout(words.lengths), self._formulas)
        way = self._way(sheet.layout)
        plan = self._plan(roots, way)
        compute = SequenceEvaluator(sheet, words, self._built.token_carriers, on_grid=way is _Way.GRID)
        columns = sheet.columns
        columns.update(plan.constants)
        with np.errstate(all="ignore"):
            for node, dead in plan.steps:
                columns[node] = columns[plan.shortcuts[node]] if node in plan.shortcuts else compute(node)
                for read in dead:
                    del columns[read]
        return sheet


def _groups(words: Words) -> Iterator[tuple[int, Words]]:
    """Each with the index of its first word."""
    if len(words.lengths) == 1:
        yield 0, words
        return
    ends = words.lengths.cumsum()
    first = start = 0
    while first < len(ends):
        after = max(first + 1, int(ends.searchsorted(start + _BATCH_TOKENS, side="right")))
        end = int(ends[after - 1])
        yield first, Words(words.symbols, words.codes[start:end], words.lengths[first:after])
        first, start = after, end
