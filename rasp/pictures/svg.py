"""Attention patterns as one SVG drawing, for papers."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from rasp.errors import RaspError, did_you_mean
from rasp.generation import Steps
from rasp.graph.nodes import Attend, walk
from rasp.pictures import parts, patterns
from rasp.pictures.drawn_word import DrawnWord, drawn_word
from rasp.pictures.overview import Overview
from rasp.pictures.patterns import Pattern
from rasp.pictures.text import cell, cells, labels, shortened
from rasp.runners import Runnable, Runner
from rasp.runners.model import ModelRunner
from rasp.runners.program import ProgramRunner
from rasp.words import Atom, Word

MAX_PATTERNS = 200
_LABELLED = 48  # the longest word with a label for each token
_BANDS = 128  # the most rows and columns that are drawn
_LONGEST_LABEL = 10
_ACROSS = 3  # panels in a row
_GAP, _LINE, _LETTER = 20, 14, 6.7  # pixels: round a panel, and the height and width of the type
_INK, _QUIET, _MARK, _GROUND = "#1c2128", "#59616c", "#2a74d4", "#eef3fb"


def attention_svg(
    program: Runnable[Runner], word: Word, name: str | None = None, *, generate: bool = False, steps: Steps = 1000
) -> str:
    """A grid for each attention that the output needs, or for each head of a model: rows i, columns j.

    `name` keeps the attention of one sequence. A model also takes a head's name, such as "layers.0.heads.1".
    `generate` and `steps` are as for `page`.
    """
    subject = patterns.subject_of(program)
    drawn = drawn_word(subject, word, generate, steps)
    if isinstance(subject, ModelRunner):
        found = _of_model(subject, drawn.tokens, name)
    else:
        found = _of_program(subject, drawn, name)
    if not found:
        raise RaspError(f"{f'`{name}`' if name else 'the output'} uses no attention, so there is no pattern to draw")
    if len(found) > MAX_PATTERNS:
        raise RaspError(
            f"there are {len(found):,} attention patterns, and a drawing holds at most {MAX_PATTERNS}",
            hint="name the sequence whose attention you want",
        )
    panels = [_Panel(pattern, drawn, len(found)) for pattern in found]
    width = max(panel.width for panel in panels)
    captions = [panel.caption(width) for panel in panels]
    top = _LINE * max(map(len, captions)) + 6
    height = top + max(panel.height for panel in panels)
    body = []
    for index, (panel, caption) in enumerate(zip(panels, captions)):
        x, y = _GAP + index % _ACROSS * (width + _GAP), _GAP + index // _ACROSS * (height + _GAP)
        body += [f'<g transform="translate({x} {y})">', *caption, *panel.drawing(top), "</g>"]
    across, down = min(len(panels), _ACROSS), -(-len(panels) // _ACROSS)
    width, height = _GAP + across * (width + _GAP), _GAP + down * (height + _GAP)
    notes = [drawn.note] * generate + subject.caveats()
    for line in (line for note in notes for line in textwrap.wrap(note, int((width - 2 * _GAP) / _LETTER))):
        body.append(_text(_GAP, height, line, 'font-weight="bold"'))
        height += _LINE
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="11" fill="{_INK}">'
    )
    return "\n".join([opening, f'<rect width="{width}" height="{height}" fill="#fff"/>', *body, "</svg>", ""])


def _of_program(program: ProgramRunner, word: DrawnWord, name: str | None) -> list[Pattern]:
    built, binding = program.built, program.with_output(name).output
    wanted = [built.next, binding] if built.next and name is None else [binding]
    found = patterns.program_patterns(built, wanted, patterns.evaluate(built, wanted, word))
    others = {other.node for other in built.sequences.values()} - {binding.node}
    own = [found[node] for node in walk([binding.node], others) if isinstance(node, Attend)]
    return own if name and own else list(found.values())


def _of_model(model: ModelRunner, tokens: list[Atom], name: str | None) -> list[Pattern]:
    heads = [part for _, stage in parts.stages(model.weights) for part in stage if part.head]
    if name is not None:
        names = [[part.name, *(use.name for use in part.uses)] for part in heads]
        heads = [part for part, own in zip(heads, names) if name in own]
        if not heads:
            known = [spelling for own in names for spelling in own]
            raise RaspError(f"the model has no head for `{name}`", hint=did_you_mean(str(name), known))
    activations = patterns.forward(model, tokens)
    return [patterns.head_pattern(part, activations) for part in heads]


class _Panel:
    """Tokens stand above the grid and to its left, and the attention's result to its right."""

    def __init__(self, pattern: Pattern, word: DrawnWord, panels: int) -> None:
        tokens = word.tokens
        self._pattern, self._prompt = pattern, word.prompt
        self._overview = Overview(pattern, len(tokens), _BANDS)
        for _ in self._overview.blocks(panels):
            pass
        self._size, self._bands = self._overview.size, self._overview.points
        self._labels: list[str] = []
        self._values: list[str] = []
        if len(tokens) <= _LABELLED:
            self._labels = ["start"] * pattern.start + labels(list(map(cell, tokens)), _LONGEST_LABEL)
            self._values = labels(cells(pattern.values or ()), _LONGEST_LABEL)
        self._step = (18 if self._size <= 16 else 13) if self._labels else 2 * _BANDS // self._bands
        self._side = self._step * self._bands
        self._left = _room(self._labels or [str(len(tokens) - 1)])
        self._top = max(_LINE, _room(self._labels))
        self.width = max(240, self._left + self._side + _room(self._values))
        self.height = self._top + self._side

    def caption(self, width: int) -> list[str]:
        pattern, letters = self._pattern, int(width / _LETTER)
        notes = [pattern.detail, pattern.note]
        if self._bands < self._size:
            notes.append("a point stands for several positions")
        if self._overview.seen < self._size:
            notes.append(f"drawn from {self._overview.seen:,} of its {self._size:,} rows")
        lines = [line for note in notes for line in textwrap.wrap(note, letters)]
        title = _text(0, 10, shortened(pattern.title, letters), 'font-weight="bold"')
        return [title, *(_text(0, 10 + _LINE * at, line, f'fill="{_QUIET}"') for at, line in enumerate(lines, 1))]

    def drawing(self, top: int) -> Iterator[str]:
        yield f'<g transform="translate({self._left} {top + self._top})">'
        yield f'<rect width="{self._side}" height="{self._side}" fill="{_GROUND}"/>'
        yield f'<g fill="{_MARK}" shape-rendering="crispEdges">'
        yield from self._marks()
        yield "</g>"
        yield from self._labelled() if self._labels else self._numbered()
        if self._prompt is not None:
            at = f"{(self._prompt + self._pattern.start) * self._side / self._size:.1f}"
            yield f'<path d="M{at} 0V{self._side}M0 {at}H{self._side}" stroke="{_INK}" stroke-dasharray="4 2"/>'
        yield "</g>"

    def _marks(self) -> Iterator[str]:
        step = self._step
        for band, shades in enumerate(np.round(self._overview.shades, 2).tolist()):
            column = 0
            for strength, run in groupby(shades):
                length = len(list(run))
                if strength:
                    shade = f' opacity="{strength}"' * (strength < 1)
                    place = f'x="{column * step}" y="{band * step}"'
                    yield f'<rect {place} width="{length * step}" height="{step}"{shade}/>'
                column += length
        for row, column in self._overview.lonely():
            yield f'<circle cx="{(column + 0.5) * step}" cy="{(row + 0.5) * step}" r="3"/>'

    def _labelled(self) -> Iterator[str]:
        step, side = self._step, self._side
        rules = "".join(f"M{at} 0V{side}M0 {at}H{side}" for at in range(step, side, step))
        yield f'<path d="{rules}" stroke="#fff" fill="none"/>'
        for index, label in enumerate(self._labels):
            middle = index * step + step // 2
            yield _text(-5, middle + 4, label, 'text-anchor="end"')
            if len(label) == 1:
                yield _text(middle, -5, label, 'text-anchor="middle"')
            else:
                yield _text(5, middle + 4, label, 'transform="rotate(-90)"')
        for index, value in enumerate(self._values):
            yield _text(side + 6, index * step + step // 2 + 4, value, 'font-weight="bold"')

    def _numbered(self) -> Iterator[str]:
        last = str(self._size - self._pattern.start - 1)
        yield _text(0, -5, "0", 'text-anchor="start"')
        for x, y, text in ((self._side, -5, last), (-5, 9, "0"), (-5, self._side, last)):
            yield _text(x, y, text, 'text-anchor="end"')


def _room(texts: Sequence[str]) -> int:
    return 8 + round(_LETTER * max(map(len, texts), default=0))


def _text(x: int, y: int, text: str, attributes: str) -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{html.escape(text, quote=False)}</text>'
