"""What a page shows of a program and of a model, as the plain data that the page's scripts read.

Entries refer to each other by index: `column`, `patterns`, `boxes`, rows of the trace, and `lines` of the listing.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rasp.errors import Source
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Attend, Key, Node, Op, walk, walk_pairwise
from rasp.pictures import parts, patterns
from rasp.pictures.drawn_word import DrawnWord
from rasp.pictures.listing import Listing
from rasp.pictures.packing import pack
from rasp.pictures.text import cell, cells, printable
from rasp.runners.agreement import differing, widest_gap
from rasp.runners.model import ModelRunner
from rasp.transformer.activations import Activations
from rasp.transformer.edges import edges
from rasp.transformer.weights import Array, Weights
from rasp.words import token_text

MAX_CELLS = 2_000_000  # in the trace, and again in the residual stream
Entry = dict[str, Any]
_INPUTS = {"q": "Query", "k": "Key", "v": "Value", "": "Input"}


class Contents:
    def __init__(self, word: DrawnWord) -> None:
        self.listing = Listing()
        self._word, self._tokens = word, word.tokens
        self._columns: dict[str, int] = {}
        self._patterns: list[tuple[patterns.Pattern, Entry]] = []
        self._trace: list[Entry] = []
        self._stages: list[str] = []
        self._boxes: list[Entry] = []
        self._residual: Entry | None = None
        self._sequences: dict[str, tuple[int, list[Any]]] = {}  # the program's on the page: their rows and values
        self._row("tokens", list(map(str, word.tokens)))

    def data(self) -> Entry:
        packed = pack([pattern for pattern, _ in self._patterns], len(self._tokens))
        return {
            "length": len(self._tokens),
            "prompt": self._word.prompt,
            "columns": list(self._columns),
            "trace": self._trace,
            "patterns": [entry | rows for (_, entry), rows in zip(self._patterns, packed)],
            "stages": self._stages,
            "boxes": self._boxes,
            "residual": self._residual,
        }

    def add_program(self, built: Built, output: Binding, whole: bool) -> Any:
        """Adds all its sequences if `whole`, else those that the output needs. Returns the last position's output."""
        needed = set(walk([output.node]))
        rows = {name: binding for name, binding in built.sequences.items() if whole or binding.node in needed}
        if whole and built.next:
            rows[built.next.name] = built.next
        rows[output.name] = output
        wanted = [*rows.values(), output]
        for binding in wanted:
            self.listing.add((*binding.origin.calls, binding.origin.span)[0].source)
        row_of = {built.graph.token: 0, built.graph.apply(Op.STR, built.graph.token): 0}
        for index, binding in enumerate(rows.values(), 1):
            row_of.setdefault(binding.node, index)
        evaluation = patterns.evaluate(built, wanted, self._word)
        found = patterns.program_patterns(built, wanted, evaluation)
        patterns.require_room("the trace", (len(rows) + len(found)) * len(self._tokens), MAX_CELLS)

        def rows_under(roots: Iterable[Node]) -> list[int]:
            return [row_of[node] for node in patterns.nearest(roots, row_of) if node in row_of]

        pattern_of: dict[Node, int] = {}
        for node, pattern in found.items():
            keys = [part for side in node.inputs for part in walk_pairwise(side) if isinstance(part, Key)]
            pattern_of[node] = self._pattern(pattern, self.listing.lines(node.origin), reads=rows_under(keys))
        for name, binding in rows.items():
            node = binding.node
            near = [node] if isinstance(node, Attend) else patterns.nearest(node.inputs, row_of)
            values = evaluation.values(node)
            self._sequences[name] = len(self._trace), values
            self._row(
                name,
                values,
                lines=self.listing.lines(binding.origin),
                patterns=[pattern_of[part] for part in near if part is node or part not in row_of if part in found],
                uses=[row_of[part] for part in near if part in row_of and part is not node],
                output=binding is output,
            )
        self._flow_by_depth(pattern_of, [output, built.next] if whole and built.next else [output])
        return evaluation.values(output.node)[-1]

    def _flow_by_depth(self, pattern_of: dict[Node, int], outputs: Sequence[Binding]) -> None:
        """Lays the program's attentions out by depth. A model's layers replace this diagram if one is added."""
        self._stages = ["input"]
        self._box("tokens", "and positions")
        box_of: dict[Node, int] = {}
        for node in walk(output.node for output in outputs):
            if isinstance(node, Attend):
                sources = [box_of[part] for part in patterns.nearest(node.inputs, ())] or [0]
                depth = 1 + max(self._boxes[source]["stage"] for source in sources)
                self._stages += [f"depth {depth}"] * (depth == len(self._stages))
                pattern, entry = self._patterns[pattern_of[node]]
                links = {"lines": entry["lines"], "pattern": pattern_of[node], "sources": sources, "stage": depth}
                box_of[node] = self._box(pattern.title, pattern.detail, **links)
        self._stages.append("output")
        for output in outputs:
            sources = [box_of[part] for part in patterns.nearest([output.node], ())] or [0]
            self._box(printable(output.name), "", lines=self.listing.lines(output.origin), sources=sources)

    def add_model(self, model: ModelRunner, output: str | None = None, step: str | None = None) -> Any:
        """Adds a model, and returns its output at the last position. If it raises, nothing has been added.

        Its output and its next tokens are compared with the sequences `output` and `step`, if the page has those.
        """
        activations = patterns.forward(model, self._tokens)
        streams = activations.residual
        changes = sum(int((after != before).any(axis=0).sum()) for before, after in zip([0, *streams], streams))
        patterns.require_room("the residual stream", changes * len(self._tokens), MAX_CELLS)
        weights = model.weights
        if len(self._trace) == 1 and weights.source is not None:
            self.listing.add(Source("the source in the model", weights.source))

        writers = self._flow_by_layer(weights, activations)
        self._add_residual(weights, activations, writers)
        name = model.name
        uses = [use for _, stage in parts.stages(weights) for part in stage for use in part.uses if use.name == name]
        heads = [box["pattern"] for box in self._boxes if "pattern" in box and printable(name) in box["names"]]
        values = activations.output.tolist()
        row = self._weights_row(name, activations.output, lines=self._lines(uses), patterns=heads, output=True)
        if output in self._sequences:
            against, expected = self._sequences[output]
            differs = differing(expected, values, model)
            row.update(against=against, differs=differs, faults=expected.count(None))
            row.update(gap="" if differs else widest_gap(expected, values))
        if model.halt is not None:
            (tokens,) = model.next_step().run([self._tokens])
            row = self._weights_row("next", tokens)
            if step in self._sequences:
                against, expected = self._sequences[step]
                pairs = enumerate(zip(expected, map(token_text, tokens.tolist())))
                differs = [at for at, (own, found) in pairs if own is not None and token_text(own) != found]
                row.update(against=against, differs=differs, faults=expected.count(None))
        return values[-1]

    def _weights_row(self, name: str, values: Array, **links: Any) -> Entry:
        exact = _numbers(values)
        shown = list(map(_without_noise, exact))
        return self._row(name, shown, exact=self._column(map(cell, exact)), weights=True, **links)

    def _flow_by_layer(self, weights: Weights, activations: Activations) -> list[list[int]]:
        """Returns, for each residual dimension, the boxes that write to it."""
        self._stages, self._boxes = [], []
        writers: list[list[int]] = [[] for _ in activations.labels]
        # Behind a layer norm every part reads every dimension, so only the directions say which part feeds which.
        circuit = set(edges(weights)) if weights.norms else None
        placed: list[parts.Part] = []
        for title, stage in parts.stages(weights):
            self._stages.append(title)
            first = len(self._boxes)
            for part in stage:
                inputs: list[Entry] = []
                for end, dimensions in part.reads.items():
                    # The heads of a layer all read the stream before any of them adds to it.
                    found = {box for read in dimensions for box in writers[read] if box < first or not part.head}
                    if circuit is not None:
                        reader = f"{part.name}.{end}" if end else part.name
                        found = {box for box in found if (placed[box].name, reader) in circuit}
                    inputs.append({"name": _INPUTS[end], "dimensions": dimensions, "sources": sorted(found)})
                links: Entry = {"lines": self._lines(part.uses), "inputs": inputs, "writes": part.writes}
                if circuit is not None and part.name not in weights.readouts:
                    links["idle"] = not any(writer == part.name for writer, _ in circuit)
                if part.head:
                    links["pattern"] = self._pattern(patterns.head_pattern(part, activations), links["lines"])
                names = [printable(use.name) for use in part.uses]
                sources = sorted({box for entry in inputs for box in entry["sources"]})
                box = self._box(part.title, part.detail, serves=part.serves, names=names, sources=sources, **links)
                placed.append(part)
                for written in part.writes:
                    writers[written].append(box)
        return writers

    def _add_residual(self, weights: Weights, activations: Activations, writers: Sequence[list[int]]) -> None:
        dimensions = []
        for index, label in enumerate(activations.labels):
            columns: list[int] = []
            before = None
            for stream in activations.residual:
                values = stream[:, index]
                if before is None or (values != before).any():
                    column = self._column(map(cell, _numbers(values)) if values.any() else ["0"])
                columns.append(column)
                before = values
            lines = self._lines(parts.explained(weights, "residual", index))
            dimensions.append({"name": printable(label), "columns": columns, "lines": lines, "boxes": writers[index]})
        digits = np.finfo(weights.dtype).precision
        self._residual = {"start": activations.bos, "dimensions": dimensions, "digits": digits}

    def _lines(self, uses: Iterable[parts.Use]) -> list[int]:
        return sorted({line for use in uses for line in self.listing.find(use.line, use.text)})

    def _column(self, texts: Iterable[str]) -> int:
        """Stores a row of cells once, with spaces between. A single cell stands for every position."""
        return self._columns.setdefault(" ".join(texts), len(self._columns))

    def _row(self, name: str, values: Sequence[object], **links: Any) -> Entry:
        """A table shows `column`, in which reals are rounded, and the inspector shows `exact`."""
        column = self._column(cells(values))
        exact = self._column(map(cell, values)) if float in set(map(type, values)) else column
        entry = {"name": printable(name), "column": column, "exact": exact, "lines": [], "patterns": [], "uses": []}
        self._trace.append(entry | links)
        return self._trace[-1]

    def _pattern(self, pattern: patterns.Pattern, lines: list[int], reads: Sequence[int] = ()) -> int:
        entry: Entry = {key: getattr(pattern, key) for key in ("title", "detail", "verb", "note", "start")}
        if pattern.values is not None:
            entry["column"] = self._column(map(cell, pattern.values))
        self._patterns.append((pattern, entry | {"lines": lines, "reads": reads}))
        return len(self._patterns) - 1

    def _box(self, title: str, detail: str, **links: Any) -> int:
        entry = {"title": title, "detail": detail, "stage": len(self._stages) - 1, "lines": [], "sources": []}
        self._boxes.append(entry | {"names": [title]} | links)
        return len(self._boxes) - 1


def _without_noise(value: Any) -> Any:
    """The last digits of a float64 are rounding, for which a cell should not turn 1 into 0.9999999999999998."""
    return float(f"{value:.13g}") if isinstance(value, float) and abs(value) < 1e10 else value


def _numbers(values: Array) -> list[Any]:
    """A float32 keeps its own digits: 0.1 would otherwise become 0.10000000149011612."""
    if values.dtype == np.float32:
        values = np.where(values == np.rint(values), values, values.astype(str).astype(float))
    numbers: list[Any] = values.tolist()
    return numbers
