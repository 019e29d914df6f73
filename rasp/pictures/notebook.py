"""How programs, traces and models display themselves in Jupyter: static HTML, which needs no trust."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from numpy.typing import NDArray

from rasp.checker import check
from rasp.graph.built import Built
from rasp.pictures import parts
from rasp.pictures.listing import coloured_lines
from rasp.pictures.text import cells, counted, labels, printable, shortened
from rasp.transformer.weights import Weights

T = TypeVar("T")

_MOST_POSITIONS = 64
_MOST_ROWS = 100
_MOST_LINES = 200
_LONGEST_LINE = 400


def program_html(built: Built) -> str:
    lines = built.source.text.rstrip("\n").split("\n")
    text = "\n".join(shortened(line, _LONGEST_LINE) for line in lines[:_MOST_LINES])
    shown = coloured_lines(replace(built.source, text=text))
    if len(lines) > _MOST_LINES:
        shown.append(f"… {counted(len(lines) - _MOST_LINES, 'more line')}")
    facts = "no sequence"
    if built.output:
        info = check(built)
        causal = "causal" if info.causal else "not causal"
        facts = f"{_code(built.output.name)}: {', '.join([info.dialect, *sorted(info.options)])}"
        facts += f", depth {info.depth}, {causal}"
    return _output("<pre>" + "\n".join(shown) + f"</pre><p>{facts}</p>")


def trace_html(trace: Mapping[str, NDArray[Any]]) -> str:
    length = max(map(len, trace.values()), default=0)
    positions = _ends(range(length), _MOST_POSITIONS)
    rows = [_row("th", ["", *("…" if at is None else str(at) for at in positions)])]
    for name in _ends(list(trace), _MOST_ROWS):
        if name is None:
            rows.append(_row("td", ["⋮"]))
        else:
            texts = iter(labels(cells(trace[name][[at for at in positions if at is not None]].tolist()), 40))
            shown = ("…" if at is None else _code(next(texts)) for at in positions)
            rows.append(_row("td", [f"<b>{_code(name)}</b>", *shown]))
    return _output(f"<table>{''.join(rows)}</table>")


def model_html(weights: Weights) -> str:
    listed = [(title, part) for title, stage in parts.stages(weights) for part in stage]
    rows = [_row("th", ["stage", "part", "kind", "serves"])]
    for entry in _ends(listed, _MOST_ROWS):
        if entry is None:
            rows.append(_row("td", ["⋮"]))
        else:
            title, part = entry
            serves = _code(part.serves) if part.uses else ""
            rows.append(_row("td", [title, html.escape(part.title), html.escape(part.detail), serves]))
    caveat = f"<p><b>The model is {html.escape(weights.caveat)}.</b></p>" if weights.caveat else ""
    return _output(f"<p>Transformer: {parts.summary(weights)}</p>{caveat}<table>{''.join(rows)}</table>")


def _ends(items: Sequence[T], most: int) -> list[T | None]:
    """The items, or if there are too many, the first and last ones with None between them."""
    return [*items] if len(items) <= most else [*items[: most // 2], None, *items[-most // 2 :]]


def _code(text: str) -> str:
    """MathJax leaves `code` alone, so dollar signs stay text."""
    return f"<code>{html.escape(printable(text))}</code>"


def _row(tag: str, texts: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"


def _output(body: str) -> str:
    return f'<div style="overflow-x:auto">{body}</div>'
