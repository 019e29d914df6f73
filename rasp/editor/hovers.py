"""What to say about a name: its type, its depth, its values on the running example, and its comment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from rasp.alphabets import made_up_word, spelled
from rasp.builder.survey import Reading, Survey
from rasp.builder.values import Builtin, Function, Selector, Sop, Value, is_atom, noun
from rasp.checker import describe
from rasp.editor.scopes import Definition
from rasp.errors import RaspError, Span
from rasp.graph.nodes import Kind, Node
from rasp.interpreter import Evaluation
from rasp.syntax import cr, tree
from rasp.words import Atom, show

_KINDS = {Kind.BOOL: "Booleans", Kind.INT: "integers", Kind.FLOAT: "floats", Kind.STR: "strings"}
_POSITIONS_SHOWN = 24
_ITEMS_SHOWN = 12
_CELL_WIDTH = 24
_LONGEST_EXAMPLE = 2000
_COMMENT_REACH = 2000  # characters


@dataclass(frozen=True)
class Description:
    """Plain text. Only `values` needs a font of fixed width."""

    title: str
    facts: str = ""
    values: str = ""
    comment: str = ""


def summary(definition: Definition, value: Value) -> str:
    """A few words, such as "sequence of integers"."""
    statement = value.definition if isinstance(value, Function) else definition.statement if value is None else None
    if isinstance(statement, tree.Def):
        return f"function({', '.join(name.name for name, _ in statement.parameters)})"
    if isinstance(value, Builtin):
        return f"function({', '.join(value.parameters)})"
    if isinstance(value, Sop):
        return (
            f"sequence of {' or '.join(word for kind, word in _KINDS.items() if kind in value.node.kind) or 'faults'}"
        )
    if value is None:
        return "sequence" if isinstance(statement, tree.Define) else definition.role
    return noun(value).removeprefix("a ")


class Describer:
    def __init__(self, survey: Survey, example: str | Sequence[Atom] | None) -> None:
        self._survey = survey
        self._program = survey.program
        self._given = example

    def _example(self, value: Sop | Selector) -> str | Sequence[Atom]:
        chosen = self._given or self._survey.examples.get(type(value))
        return chosen or made_up_word(self._program.alphabet, self._program.tested_tokens)[: self._program.max_len]

    @cached_property
    def _last_sequences(self) -> dict[Span, tuple[Node, int]]:
        """What each place in a loop or a function was last bound to, and how often it was bound."""
        found: dict[Span, tuple[Node, int]] = {}
        for binding in self._program.bindings:
            span = binding.origin.span
            found[span] = binding.node, found.get(span, (None, 0))[1] + 1
        return found

    def describe(self, definition: Definition, reading: Reading | None) -> Description:
        value, facts = definition.value, []
        if reading:
            value = reading.value
            facts += ["the last value that was read here"] * reading.varies
        elif value is None and definition.span in self._last_sequences:
            node, times = self._last_sequences[definition.span]
            value = Sop(node)
            facts += [f"the last of {times:,} that had this name"] * (times > 1)
        if isinstance(value, Sop):
            info = describe(self._program, value.node)
            dialect = ", ".join([info.dialect, *sorted(info.options)])
            facts[:0] = [f"depth {info.depth}", dialect, "causal" if info.causal else "looks ahead"]
        values = self._on_example(definition.name, value) if isinstance(value, Sop | Selector) else _constant(value)
        title = f"{definition.name}: {summary(definition, value)}"
        return Description(title, "; ".join(facts), values, _comment(definition))

    def _on_example(self, name: str, value: Sop | Selector) -> str:
        example = self._example(value)
        if len(example) > _LONGEST_EXAMPLE:
            return f"the running example is longer than the {_LONGEST_EXAMPLE:,} tokens that a hover runs"
        try:
            on = Evaluation(self._program, example)
            tokens = on.tokens[:_POSITIONS_SHOWN]
            if isinstance(value, Sop):
                rows = [["tokens", *map(_cell, tokens)], [name, *map(_cell, on.values(value.node)[: len(tokens)])]]
            else:
                grid = on.grid(value.node, range(len(tokens)))[:, : len(tokens)].tolist()
                rows = [["", *map(_cell, tokens)]]
                rows += [[_cell(token), *("1" if on else "." for on in row)] for token, row in zip(tokens, grid)]
        except RaspError as error:
            return f"on the running example: {error.message}"
        lines = list(_aligned(rows))
        if len(on.tokens) > len(tokens):
            lines.append(f"the first {len(tokens)} of {len(on.tokens):,} positions")
        if isinstance(value, Sop):
            try:
                on.require(value.node)
            except RaspError as error:
                lines.append(f"? {error.message}")
        return "\n".join(lines)


def _cell(value: Atom | None) -> str:
    if value is None:
        return "?"
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, int) and value.bit_length() > 4096:
        return f"<{value.bit_length():,} bits>"
    text = spelled(value)
    return text if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 1]}…"


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for head, *cells in rows:
        yield "  ".join([head.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _constant(value: Value, depth: int = 0) -> str:
    if isinstance(value, list | dict):
        ends = "[]" if isinstance(value, list) else "{}"
        shown = list(islice(value, _ITEMS_SHOWN if depth < 2 else 0))
        items = [_constant(item, depth + 1) for item in shown]
        if isinstance(value, dict):
            items = [f"{text}: {_constant(value[key], depth + 1)}" for key, text in zip(shown, items)]
        items += [f"... {len(value):,} in all"] * (len(value) > len(shown))
        return f"{ends[0]}{', '.join(items)}{ends[1]}"
    if isinstance(value, str):
        return show(value if len(value) <= 4 * _CELL_WIDTH else f"{value[: 4 * _CELL_WIDTH]}…")
    if is_atom(value):
        return str(value) if isinstance(value, bool) else _cell(value)
    return f"<{noun(value)}>" if depth else ""


def _comment(definition: Definition) -> str:
    """The lines of comment right above a name that starts its line."""
    span = definition.span
    if span is None or definition.role != "name":
        return ""
    *above, before = span.source.text[max(0, span.start - _COMMENT_REACH) : span.start].split("\n")
    if before.strip() not in ("", "def"):
        return ""
    sign = "//" if cr.is_cr(span.source) else "#"
    lines = takewhile(lambda line: line.startswith(sign), map(str.strip, reversed(above)))
    return " ".join(line.lstrip(f"{sign} ") for line in reversed(list(lines)))
