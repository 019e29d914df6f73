"""Shows by running a program that its outputs depend on a sequence, as they do not on the x of `x - x`.

The program runs twice. The second time the sequence is disturbed, and whatever reads it is computed again. A long
program may forget such a change on every word at hand. So whenever a single sequence carries all that is left of the
change into an attention, it is disturbed in turn. Between attentions nothing is: disturbing `q and p` would make
`q or (q and p)` seem to depend on p.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rasp.graph.built import Built
from rasp.graph.nodes import Attend, Kind, Node, walk
from rasp.interpreter.columns.column import Column
from rasp.interpreter.columns.layout import WordLayout
from rasp.interpreter.pairs.formulas import Formulas
from rasp.interpreter.pairs.worksheet import Worksheet
from rasp.interpreter.sequences import SequenceEvaluator
from rasp.words import Words


class Influence:
    def __init__(self, built: Built, outputs: Sequence[Node], words: Words) -> None:
        self._outputs, self._words, self._may_mix = outputs, words, built.token_carriers
        self._random = np.random.default_rng(0)
        self._formulas = formulas = Formulas(built.graph.copy())
        self._reads = {node: formulas.needs(node) for node in walk(outputs, inputs=formulas.needs)}
        self._last_reader = {read: node for node, reads in self._reads.items() for read in reads}
        self._attended = {read for node, reads in self._reads.items() if isinstance(node, Attend) for read in reads}
        self._columns, compute = self._fresh_sheet()
        with np.errstate(all="ignore"):
            for node in self._reads:
                self._columns[node] = compute(node)

    def is_shown(self, source: Node) -> bool:
        """False says only that these words do not show it."""
        columns, compute = self._fresh_sheet()
        columns.update(self._columns)
        carriers: set[Node] = set()  # changed, and still to be read
        for node, reads in self._reads.items():
            if node is not source and carriers.isdisjoint(reads):
                continue
            with np.errstate(all="ignore"):
                columns[node] = self._disturbed(node) if node is source else compute(node)
            carriers -= {read for read in reads if self._last_reader[read] is node}
            if not self._differs(node, columns[node]):
                continue
            if node in self._outputs:
                return True
            if not carriers and node in self._attended and self._differs(node, disturbed := self._disturbed(node)):
                columns[node] = disturbed
            carriers.add(node)
        return False

    def _fresh_sheet(self) -> tuple[dict[Node, Column], SequenceEvaluator]:
        sheet = Worksheet(WordLayout(self._words.lengths), self._formulas)
        return sheet.columns, SequenceEvaluator(sheet, self._words, self._may_mix)

    def _disturbed(self, node: Node) -> Column:
        """Booleans become random. Other values move along by one place, which keeps them within their range."""
        if node.kind is Kind.BOOL:
            return Column(self._random.random(len(self._words.codes)) < 0.5)
        return self._columns[node].map(lambda array: np.roll(array, 1))

    def _differs(self, node: Node, column: Column) -> bool:
        """In a value. A fault promises nothing, and a NaN would differ from itself."""
        pairs = zip(*(each.spread(len(self._words.codes)).atoms() for each in (self._columns[node], column)))
        return any(old != new and None not in (old, new) and old == old for old, new in pairs)
