"""Traces and programs as LaTeX that needs only amsmath and amssymb."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any

from rasp.errors import RaspError
from rasp.graph.nodes import Op
from rasp.graph.printer import print_program
from rasp.graph.spelling import Spelling
from rasp.pictures.text import cells, printable, table_of
from rasp.runners import Runnable, runner_of
from rasp.runners.program import ProgramRunner

MAX_CELLS = 200_000
# In letters, roughly what the text of an article holds. A formula's brackets and spaces are narrow.
_TABLE_WIDTH, _FORMULA_WIDTH = 64, 71
_TABLE_HEIGHT = 40  # rows; a tabular does not break across pages

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
            "varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
        ),
    )
)
_SIGNS = {"⊤": "top", "⊥": "bot", "∧": "land", "∨": "lor", "¬": "lnot", "→": "to", "←": "gets", "≈": "approx"}
_SIGNS |= {"⟨": "langle", "⟩": "rangle", "≤": "le", "≥": "ge", "≠": "ne", "×": "times", "□": "square"}
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "-,'`"},  # these would join their neighbours in ligatures
    **{sign: f"\\ensuremath{{\\{name}}}" for sign, name in (_GREEK | _SIGNS).items()},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\symbol{34}}",
    " ": r"\textvisiblespace{}",
    "␣": r"\textvisiblespace{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc"))

# Spaces stand only where `_wrapped` may look for a place to break the line.
_TEMPLATES: dict[str, str] = {
    Op.OR: r"{} \lor {}",
    Op.AND: r"{} \land {}",
    Op.NOT: r"\lnot {}",
    Op.EQ: "{} = {}",
    Op.NE: r"{} \ne {}",
    Op.LE: r"{} \le {}",
    Op.GE: r"{} \ge {}",
    Op.IN: r"{} \in {}",
    Op.MUL: r"{} \cdot {}",
    Op.FLOORDIV: r"{} \mathbin{{/\!/}} {}",
    Op.MOD: r"{} \bmod {}",
    Op.POW: "{{{}}}^{{{}}}",
    Op.IF: r"{1} \;\mathbf{{if}}\; {0} \;\mathbf{{else}}\; {2}",
    Op.MIN: r"\min({}, {})",
    Op.MAX: r"\max({}, {})",
    Op.ROUND: r"\operatorname{{round}}({})",
    Op.INDICATOR: r"\operatorname{{indicator}}({})",
    "leftmost j": r"\mathord{{\blacktriangleleft}}_j\,[{}]\; {} : {}",
    "rightmost j": r"\mathord{{\blacktriangleright}}_j\,[{}]\; {} : {}",
    "max j": r"\operatorname{{max}}_j\,[{}]\; {} : {}",
    "min j": r"\operatorname{{min}}_j\,[{}]\; {} : {}",
    "count j": r"\#[{}]\; {}",
    "sum j": r"\operatorname{{sum}}_j\,[{}]\; {}",
    "mean j": r"\operatorname{{mean}}_j\,[{}]\; {}",
    "exists j": r"\exists j\,[{}]\; {}",
    "forall j": r"\forall j\,[{}]\; {}",
    "by": r"{} \;\mathbf{{by}}\; {}",
    "True": r"\top",
    "False": r"\bot",
    "Q": "Q_{{{}}}({})",
    "dict": r"\{{{}\}}",
    "define": "{}(i) &:= {}",
    "bind": "{} &= {}",
    "directive": r"\textbf{{{}}} &\quad {}",
}
_BREAKS_BEFORE = {r"\lor", r"\land", "+", "-", ":", r"\;\mathbf{if}\;", r"\;\mathbf{else}\;"}


def latex_trace(trace: Mapping[str, Iterable[Any]], *, prompt: int | None = None) -> str:
    """A `tabular` with a row for each sequence. What would not fit on a page goes on in further ones.

    `prompt` is the number of tokens that a decoder was given. A double rule follows them.
    """
    rows = table_of(trace)
    length = len(rows[0][1])
    if prompt is not None and not (isinstance(prompt, Integral) and 0 < prompt <= length):
        raise RaspError(f"`prompt` is the number of tokens in the prompt, from 1 to {length:,}, not {prompt!r}")
    if len(rows) * length > MAX_CELLS:
        raise RaspError(
            f"the trace has {len(rows) * length:,} values, and a LaTeX table holds at most {MAX_CELLS:,}",
            hint="trace a shorter word, or pass a dict with fewer rows",
        )
    rows = [(name, list(map(_value, values, cells(values)))) for name, values in rows]
    tables = []
    for positions in _stretches(rows):
        lines = [_line(_name(name), (texts[at] for at in positions)) for name, texts in rows]
        columns = "".join("c||" if at + 1 == prompt else "c" for at in positions)
        if rows[0][0] == "tokens" and len(rows) > 1:
            lines[0] += r" \hline"
        for first in range(0, len(lines), _TABLE_HEIGHT):
            opening = rf"\begin{{tabular}}{{r|{columns}}}"
            heading = _line("$i$", map(str, positions)) + r" \hline"
            tables.append("\n".join([opening, heading, *lines[first : first + _TABLE_HEIGHT], r"\end{tabular}", ""]))
    return "\n\\medskip\n".join(tables)


def latex_program(program: Runnable[ProgramRunner]) -> str:
    """An `align*` of the definitions in the papers' notation. Functions and loops are written out."""
    if not (isinstance(program, Runnable) and isinstance(runner := runner_of(program), ProgramRunner)):
        raise RaspError(f"`latex_program` takes a Program, not {type(program).__name__}", hint="see `rasp.load`")
    runner.built.select(None)  # a program with no sequence is refused
    lines = print_program(runner.built, spelling=Spelling(_TEMPLATES, _name, _literal)).splitlines()
    sides = [line.split(" &", 1) for line in lines]
    room = max(_FORMULA_WIDTH // 2, _FORMULA_WIDTH - max(_width(left) for left, _ in sides))
    body = " \\\\\n".join(f"{left} &" + " \\\\\n&".join(_wrapped(right, room)) for left, right in sides)
    breakable = r"\allowdisplaybreaks" if body.count("\n") >= _TABLE_HEIGHT // 2 else ""
    environment = f"\\begin{{align*}}\n{body}\n\\end{{align*}}"
    return f"{{{breakable}\n{environment}}}\n" if breakable else f"{environment}\n"


def _escaped(text: str) -> str:
    return "".join(map(_character, printable(text)))


def _character(character: str) -> str:
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"[U+{ord(character):04X}]"  # pdfLaTeX stops at a character for which it has no font


def _name(name: str) -> str:
    return rf"\textit{{{_escaped(name)}}}"


def _string(text: str) -> str:
    return rf"\texttt{{{_escaped(text)}}}" if text else r"\ensuremath{\varepsilon}"


def _literal(text: str) -> str:
    """A sign among the signs of a formula needs quotes."""
    return _string(text) if text.isalpha() or not text else rf"\text{{`{_string(text)}'}}"


def _value(value: object, text: str) -> str:
    if isinstance(value, str):
        return _string(value)
    return f"${text}$" if re.fullmatch(r"-[\d.]+", text) else _escaped(text)


def _line(heading: str, texts: Iterable[str]) -> str:
    return " & ".join([heading, *texts]) + r" \\"


def _stretches(rows: list[tuple[str, list[str]]]) -> Iterator[range]:
    """Runs of positions that fit across the page."""
    room = _TABLE_WIDTH - 3 - max(len(name) for name, _ in rows)
    first, used, length = 0, 0.0, len(rows[0][1])
    for position in range(length):
        width = 2.4 + max(len(str(position)), *(_width(texts[position]) for _, texts in rows))
        if used + width > room and position > first:
            yield range(first, position)
            first, used = position, 0
        used += width
    yield range(first, length)


def _width(latex: str) -> int:
    bare = re.sub(r"\\(?:text(?:it|tt|bf)?|math(?:bf|ord|bin)|operatorname|ensuremath)\b|(?<!\\)[{}$_^]", "", latex)
    return len(re.sub(r"\\(?:[a-zA-Z]+|.)", "x", re.sub(r"\\[,;!]", "", bare)))


def _wrapped(line: str, room: int) -> Iterator[str]:
    """TeX does not break displayed formulas, so a long one is cut at the loosest operator or comma that fits."""
    row: list[tuple[float, str]] = []
    indent = ""
    for piece in _pieces(line):
        row.append(piece)
        while len(row) > 1 and _width(indent + _joined(row)) > room:
            cut = min(reversed(range(1, len(row))), key=lambda place: row[place][0])
            yield indent + _joined(row[:cut])
            row, indent = row[cut:], r"\quad "
    yield indent + _joined(row)


def _joined(pieces: list[tuple[float, str]]) -> str:
    return " ".join(text for _, text in pieces)


def _pieces(line: str) -> Iterator[tuple[float, str]]:
    """The stretches between places to break, each with how tightly it is bound to the one before."""
    words: list[str] = []
    braces, brackets, tightness = 0, 0, 0.0
    for word in line.split(" "):
        if not braces and words and (word in _BREAKS_BEFORE or words[-1].endswith(",")):
            yield tightness, " ".join(words)
            words, tightness = [], brackets + (0.5 if word in ("+", "-") else 0)
        words.append(word)
        for sign in re.findall(r"\\.|.", word):
            braces += (sign == "{") - (sign == "}")
            if not braces:  # Within braces, a bracket may be the user's text.
                brackets += (sign in ("(", "[", r"\{")) - (sign in (")", "]", r"\}"))
    yield tightness, " ".join(words)
