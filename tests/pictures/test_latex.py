import re
import string
import subprocess

import pytest

import rasp
from rasp.pictures import latex_program, latex_trace
from tests.pictures.samples import MARKUP, ROOT, example, markup_program
from tests.support.extras import require_program

EVERY_CONSTRUCT = """
x(i) := (i * 3 - 1) // 2 % 5 + min(i, 2) * max(-i, 1) ^ 2 + round(i / 3) + indicator(i >= 1 or i != 4)
y_1(i) := leftmost [j > i, x(j) in [1, 2]] {1: "a", 2: ""}[x(j)] : tokens(i)[0]
z(i) := (max [j < i] x(j) : 0) + (min [j >= i] x(j) : 0) + sum [True] x(j) + mean [j <= i] x(j)
α(i) := (exists [j < i] (x(j) == 1)) if not z(i) > 1 else (rightmost [j < i] (x(j) <= 2) : False)
"""


def test_a_trace():
    assert latex_trace(example("dyck1").trace(")(")).splitlines() == [
        r"\begin{tabular}{r|cc}",
        r"$i$ & 0 & 1 \\ \hline",
        r"\textit{tokens} & \texttt{)} & \texttt{(} \\ \hline",
        r"\textit{depth} & $-1$ & 0 \\",
        r"\textit{dyck} & 0 & 0 \\",
        r"\end{tabular}",
    ]


def test_a_long_trace_goes_on_in_further_tables():
    latex = latex_trace({"n": range(100, 200)})
    assert latex.count(r"\begin{tabular}") > 1
    assert re.findall(r"\d+", " ".join(re.findall(r"\\textit.*", latex))) == list(map(str, range(100, 200)))


def test_a_program_is_in_the_papers_notation():
    program = rasp.parse('@alphabet "a", "b"\np(i) := rightmost [j < i, Q_a(j)] not Q_b(i) : False')
    assert latex_program(program).splitlines()[-2] == (
        r"\textit{p}(i) &:= \mathord{\blacktriangleright}_j\,[j < i, Q_{\textit{a}}(j)]\; "
        r"\lnot Q_{\textit{b}}(i) : \bot"
    )


@pytest.mark.parametrize("letters", range(1, 14))
def test_a_line_breaks_outside_brackets_where_it_can(letters):
    term = 'count [j <= i, j > 1] (tokens(j) == "(" or j == 1)'
    latex = latex_program(rasp.parse(f"{'d' * letters}(i) := {term} - {term.replace('1', '2')}"))
    rows = latex.replace(r"\texttt{(}", "").splitlines()
    assert any(row.startswith(r"&\quad -") for row in rows)
    assert all(row.count("(") == row.count(")") and row.count("[") == row.count("]") for row in rows)


@pytest.mark.parametrize("trace", ["()", {}, {"a": 1}, {"a": []}, {"a": [1], "b": [1, 2]}, {"a": range(200_001)}])
def test_what_is_no_trace_or_too_large_is_refused(trace):
    with pytest.raises(rasp.RaspError, match="trace"):
        latex_trace(trace)


def typeset(folder, body):
    """The text of the PDF without its spaces, and by how many points the widest line overflows."""
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}"
    (folder / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}\n", encoding="ascii")
    command = [require_program("pdflatex"), "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout[-1500:]
    text = subprocess.check_output([require_program("pdftotext"), "-raw", "paper.pdf", "-"], cwd=folder).decode()
    return "".join(text.split()), max(map(float, re.findall(r"([\d.]+)pt too wide", log.stdout)), default=0)


def test_every_example_typesets_within_the_page(tmp_path):
    programs = [rasp.load(path) for path in sorted((ROOT / "examples").rglob("*.rasp"))]
    body = [
        *map(latex_program, [*programs, rasp.parse(EVERY_CONSTRUCT)]),
        latex_trace(example("dyck1").trace("()" * 99)),
    ]
    text, overflow = typeset(tmp_path, "\n".join(body))
    assert "depth(i):=#[j≤i]" in text and overflow < 30


def test_tokens_and_names_stay_text(tmp_path):
    signs = re.sub("['`_]", "", string.punctuation)  # TeX sets these as curly quotes and a rule
    trace = latex_trace({"tokens": [signs, "--<<,,", "\\end{tabular}"], "a_b%&": ["\n\n", "é β", "日"]})
    text, _ = typeset(tmp_path, "\n".join([trace, latex_trace({"t": MARKUP}), latex_program(markup_program())]))
    for expected in (signs, "--<<,,", "\\end{tabular}", "%&", r"\n\n", "β", "[U+65E5]", "</script>", "#^~{"):
        assert expected in text


def test_a_real_is_rounded_only_where_nothing_is_lost():
    rows = {"x": [1234567.5, 1234568.5, 1 / 3], "y": [0.12345671, 0.12345672, 0.9999999]}
    assert latex_trace(rows).splitlines()[2:4] == [
        r"\textit{x} & 1234567.5 & 1234568.5 & 0.333333 \\",
        r"\textit{y} & 0.12345671 & 0.12345672 & 0.9999999 \\",
    ]


def test_a_rule_follows_the_prompt(tmp_path):
    assert "{r|cc||c}" in latex_trace({"n": [1, 2, 3]}, prompt=2)
    with pytest.raises(rasp.RaspError, match="from 1 to 3"):
        latex_trace({"n": [1, 2, 3]}, prompt=4)
    long = latex_trace({"n": range(60)}, prompt=30)
    assert long.count("||") == 1 and "59" in typeset(tmp_path, long)[0]
