"""What a page shows of a program and of a model, as the plain data that `page.js` reads.

Entries refer to each other by index: `column`, `patterns`, `boxes`, rows of the trace, and `lines` of the listing.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rasp.errors import Source
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Attend, Key, Node, Op, walk, walk_pairwise
from rasp.pictures import parts, patterns
from rasp.pictures.listing import Listing
from rasp.pictures.packing import pack
from rasp.pictures.text import cell, printable
from rasp.runners.model import ModelRunner
from rasp.transformer.activations import Activations
from rasp.transformer.weights import Weights
from rasp.words import Atom

MAX_CELLS = 2_000_000  # in the trace, and again in the residual stream
Entry = dict[str, Any]


class Contents:
    def __init__(self, tokens: list[Atom]) -> None:
        self.listing = Listing()
        self._tokens = tokens
        self._columns: dict[str, int] = {}
        self._patterns: list[tuple[patterns.Pattern, Entry]] = []
        self._trace: list[Entry] = []
        self._stages: list[str] = []
        self._boxes: list[Entry] = []
        self._residual: Entry | None = None
        self._row("tokens", map(str, tokens))

    def data(self) -> Entry:
        packed = pack([pattern for pattern, _ in self._patterns], len(self._tokens))
        return {
            "length": len(self._tokens),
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
        evaluation = patterns.evaluate(built, wanted, self._tokens)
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
            self._row(
                name,
                evaluation.values(node),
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

    def add_model(self, model: ModelRunner) -> Any:
        """Adds a model, and returns its output at the last position. If it raises, nothing has been added."""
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
        self._row(name, values, lines=self._lines(uses), patterns=heads, output=True, weights=True)
        if model.halt is not None:
            self._row("next", model.next_step().run([self._tokens])[0].tolist(), weights=True)
        return values[-1]

    def _flow_by_layer(self, weights: Weights, activations: Activations) -> list[list[int]]:
        """Returns, for each residual dimension, the boxes that write to it."""
        self._stages, self._boxes = [], []
        writers: list[list[int]] = [[] for _ in activations.labels]
        for title, stage in parts.stages(weights):
            self._stages.append(title)
            first = len(self._boxes)
            for part in stage:
                # The heads of a layer all read the stream before any of them adds to it.
                sources = {box for read in part.reads for box in writers[read] if box < first or not part.head}
                links: Entry = {"lines": self._lines(part.uses), "reads": part.reads, "writes": part.writes}
                if part.head:
                    links["pattern"] = self._pattern(patterns.head_pattern(part, activations), links["lines"])
                names = [printable(use.name) for use in part.uses]
                box = self._box(
                    part.title, part.detail, serves=part.serves, names=names, sources=sorted(sources), **links
                )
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
                    column = self._column(values.tolist() if values.any() else [0])
                columns.append(column)
                before = values
            lines = self._lines(parts.explained(weights, "residual", index))
            dimensions.append({"name": printable(label), "columns": columns, "lines": lines, "boxes": writers[index]})
        self._residual = {"start": activations.bos, "dimensions": dimensions}

    def _lines(self, uses: Iterable[parts.Use]) -> list[int]:
        return sorted({line for use in uses for line in self.listing.find(use.line, use.text)})

    def _column(self, values: Iterable[object]) -> int:
        """Stores a row of values once, as cells with spaces between. A single cell stands for every position."""
        return self._columns.setdefault(" ".join(map(cell, values)), len(self._columns))

    def _row(self, name: str, values: Iterable[object], **links: Any) -> None:
        entry = {"name": printable(name), "column": self._column(values), "lines": [], "patterns": [], "uses": []}
        self._trace.append(entry | links)

    def _pattern(self, pattern: patterns.Pattern, lines: list[int], reads: Sequence[int] = ()) -> int:
        entry: Entry = {key: getattr(pattern, key) for key in ("title", "detail", "verb", "note", "start")}
        if pattern.values is not None:
            entry["column"] = self._column(pattern.values)
        self._patterns.append((pattern, entry | {"lines": lines, "reads": reads}))
        return len(self._patterns) - 1

    def _box(self, title: str, detail: str, **links: Any) -> int:
        entry = {"title": title, "detail": detail, "stage": len(self._stages) - 1, "lines": [], "sources": []}
        self._boxes.append(entry | {"names": [title]} | links)
        return len(self._boxes) - 1
