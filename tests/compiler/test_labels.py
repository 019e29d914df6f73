"""A label that names a sequence or an expression is run as a program of its own, and held against its dimension.

For a long run: python -m tests.compiler.test_labels COUNT
"""

import random
import re
import sys
from collections import Counter
from functools import lru_cache

import numpy as np
import pytest

import rasp
from rasp.builder import Session
from rasp.program import Program
from rasp.syntax import text_source
from tests.support.random_programs import random_program

STEP = re.compile(r".*( <- |\((count|mean|margin|lookup|lookup squared|part|code|code\^2|library|line \d+.*)\)).*")
FIXED = {"one": "1 + 0 * i", "start": "0 * i"}


@lru_cache(1)
def session_of(program):
    session = Session()
    session.run(program._built.source)
    return session


@lru_cache(256)
def sequence(program, text, word):
    """The values of a name, or of `name: expression`, in either notation. None if they cannot be found."""
    session, expression = session_of(program), FIXED.get(text) or text.split(": ", 1)[-1]
    # An expression that reads only the attended position is held at that position.
    variables = sorted(set(re.findall(r"\b[ijk]\b", expression)))
    for probe in [f"probe({variable}) := {expression}" for variable in variables] + [f"probe = {expression};"]:
        try:
            session.run(text_source(probe))
            return Program(session.built()).run(word, output="probe").tolist()
        except rasp.RaspError:
            continue
    return None


def meaning(program, label, word, start):
    """The form of the label, and the numbers that it promises."""

    def mapped(form, inner, function):
        values = meaning(program, inner, word, start)[1] if form == "shifted" else sequence(program, inner, word)
        return form, values and [function(value) for value in values]

    if label in ("position", "position^2"):
        return "position", [(i + start) ** (1 if label == "position" else 2) for i in range(len(word))]
    if found := re.fullmatch(r"\((.*)\) ([-+]) ([\d.e+-]+)", label):
        return mapped("shifted", found[1], lambda value: value + float(found[2] + found[3]))
    if found := re.fullmatch(r"1 / \((.*) \+ 1\)", label):
        return mapped("share", found[1], lambda value: 1 / (value + 1))
    if label.endswith("^2"):
        return mapped("square", re.sub(r"^\((.*)\)$", r"\1", label[:-2]), lambda value: value * value)
    if found := re.fullmatch(r"(.*[^ =<>!])=([^ =].*)", label):
        members = found[2].split("|")
        if "..." in members:
            return "members", None
        inner = re.sub(r"^\((.*)\)$", r"\1", found[1])
        return mapped("members", inner, lambda value: any(is_spelled(value, text) for text in members))
    return "quotation" if ": " in label else "name", sequence(program, label, word)


def is_spelled(value, text):
    if isinstance(value, str):
        return value == text
    return text in map(str, [value, float(value), *(kind(value) for kind in (int, bool) if kind(value) == value)])


def checked_labels(program, model, word):
    """How many labels of each form were found to be true."""
    final, header, checked = model.forward(word).residual[-1][-len(word) :], model._weights.header, Counter()
    for column, label in enumerate(header["residual"]):
        label = re.sub(r" #\d+$", "", label)
        if not STEP.fullmatch(label):
            form, wanted = meaning(program, label, word, header["bos"])
            if wanted is not None:
                assert np.allclose(final[:, column], wanted), (label, word, program._built.source.text)
                checked[form] += 1
    return checked


def trial(seed):
    rng = random.Random(seed)
    program = rasp.parse(random_program(rng, ["brasp", "crasp", "rasp", "classic"][seed % 4]))
    word = tuple(rng.choices(program.alphabet, k=8))
    try:
        program.run(word)
        model = program.compile(rng.choice(["hard", "softmax"]), max_len=8)
    except rasp.RaspError:
        return Counter()
    return checked_labels(program, model, word)


def test_labels_of_random_programs():
    checked = sum(map(trial, range(40)), Counter())
    assert checked["name"] >= 30 and checked["quotation"] >= 30 and checked["members"] >= 30, checked


@pytest.mark.parametrize(
    "definitions",
    [
        "y(i) := Q_a(i) and forall [j <= i] (c(j) <= 2)",
        "y(i) := Q_a(i) and not forall [j <= i] (c(j) <= 2)",
        "y(i) := exists [j < i] (1 < c(j) < 3)",
        "y(i) := exists [j < i] (c(j) > 1 -> Q_b(j))",
        "x = c + 0 > 1; y = aggregate(select(indices, indices - 1, ==), x); x = not x; y = y and x;",
        "def f(p) { c = aggregate(select(indices, indices - 1, ==), p); return c * indices; }\ny = f(c);",
    ],
)
def test_a_label_is_not_taken_from_a_neighbour(definitions):
    program = rasp.parse(f'@alphabet "a", "b"\nc(i) := count [j <= i] Q_a(j)\n{definitions}')
    assert checked_labels(program, program.compile(max_len=8), "abaabbab")


if __name__ == "__main__":
    print(dict(sum(map(trial, range(int(sys.argv[1]))), Counter())))
