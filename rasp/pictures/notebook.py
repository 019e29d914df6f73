"""How programs, traces and models display themselves in Jupyter: static HTML, which needs no trust."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rasp.model import Model
from rasp.pictures import parts
from rasp.pictures.listing import coloured_lines
from rasp.pictures.text import cell, counted, printable, shortened
from rasp.program import Program, Trace

T = TypeVar("T")

_MOST_POSITIONS = 64
_MOST_ROWS = 100
_MOST_LINES = 200
_LONGEST_LINE = 400


def program_html(program: Program) -> str:
    built = program._built
    lines = built.source.text.rstrip("\n").split("\n")
    shown = coloured_lines("\n".join(shortened(line, _LONGEST_LINE) for line in lines[:_MOST_LINES]))
    if len(lines) > _MOST_LINES:
        shown.append(f"… {counted(len(lines) - _MOST_LINES, 'more line')}")
    facts = "no sequence"
    if built.output:
        info = program.info
        causal = "causal" if info.causal else "not causal"
        facts = f"{_code(built.output.name)}: {', '.join([info.dialect, *sorted(info.options)])}"
        facts += f", depth {info.depth}, {causal}"
    return _output("<pre>" + "\n".join(shown) + f"</pre><p>{facts}</p>")


def trace_html(trace: Trace) -> str:
    length = max(map(len, trace.values()), default=0)
    positions = _ends(range(length), _MOST_POSITIONS)
    rows = [_row("th", ["", *("…" if at is None else str(at) for at in positions)])]
    for name in _ends(list(trace), _MOST_ROWS):
        if name is None:
            rows.append(_row("td", ["⋮"]))
        else:
            values = iter(trace[name][[at for at in positions if at is not None]].tolist())
            cells = ("…" if at is None else _code(shortened(cell(next(values)), 40)) for at in positions)
            rows.append(_row("td", [f"<b>{_code(name)}</b>", *cells]))
    return _output(f"<table>{''.join(rows)}</table>")


def model_html(model: Model) -> str:
    listed = [(title, part) for title, stage in parts.stages(model) for part in stage]
    rows = [_row("th", ["stage", "part", "kind", "serves"])]
    for entry in _ends(listed, _MOST_ROWS):
        if entry is None:
            rows.append(_row("td", ["⋮"]))
        else:
            title, part = entry
            serves = _code(part.serves) if part.uses else ""
            rows.append(_row("td", [title, html.escape(part.title), html.escape(part.detail), serves]))
    return _output(f"<p>Transformer: {parts.summary(model)}</p><table>{''.join(rows)}</table>")


def _ends(items: Sequence[T], most: int) -> list[T | None]:
    """None stands for the middle, if that is left out."""
    return [*items] if len(items) <= most else [*items[: most // 2], None, *items[-most // 2 :]]


def _code(text: str) -> str:
    """MathJax leaves `code` alone, so dollar signs stay text."""
    return f"<code>{html.escape(printable(text))}</code>"


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in cells) + "</tr>"


def _output(body: str) -> str:
    return f'<div style="overflow-x:auto">{body}</div>'
