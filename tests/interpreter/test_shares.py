"""Counting through fractions on long words: the literal evaluator's very values and faults, without the floats."""

import random

import pytest

import rasp
from rasp.graph.nodes import Attend, Reducer, walk
from rasp.interpreter import Interpreter, interpreter
from rasp.interpreter.shortcuts import shortcut
from tests.support.literal import literal_values

PREAMBLE = """
up_to = select(indices, indices, <=);
before = select(indices, indices, <);
after = select(indices, indices, >=);
alike = before and select(indices % 3, indices % 3, ==);
broken = up_to and select(6 // (indices - 20), indices, <);
a = indicator(tokens == "a");
b = tokens == "b";
step = 3 if tokens == "a" else -{"b": 2, "c": 1}[tokens];
partial = {"a": 1, "b": -1}[tokens];
real = 1.0 if tokens == "a" else {"b": -1.0, "c": -0.0}[tokens];
def m(s, x) { return aggregate(s, x); }
"""
# 22 * (15 / 22) is not 15, and 49 * (1 / 49) is not 1.
WORDS = ["a" * 15 + "b" * 15, "b" + "a" * 48, "".join(random.Random(0).choices("abc", [5, 5, 1], k=30))]
SELECTORS = ["up_to", "before", "after", "full_s", "alike", "broken"]
VALUES = ["a", "b", "step", "partial", "a - b", "real", "2.0 * a - 1", "1.0 if b else 0.0"]
SIGNS = ["<", "<=", "==", "!=", ">=", ">"]
WITHOUT_FLOATS = [
    "m({s}, {x}) {op} 0",
    "0.0 {op} m({s}, {x}) - m({s}, {y})",
    "m({s}, {x}) {op} m({s}, {y})",
    "(indices + 1) * m({s}, {x}) - m({s}, {y}) * (indices + 1) {op} 0",
    "0.1 * m({s}, {x}) {op} 0.1 * m({s}, {y})",
    "(m({s}, {x}) - m({s}, {y}))[-1] {op} 0",
    "m(up_to, {x}) {op} 0.5",
    "1 {op} m(after, {x})",
    "round(selector_width({s}) * m({s}, {x}))",
    "round((1 + indices) * m(up_to, {x})) - round((indices + 1) * m(up_to, {y}))",
    "round(indices * m(before, {x})) {op} round(length * m(full_s, {y}))",
]
NEAR_MISSES = [
    "(indices + 1) * m(up_to, a) == 15",
    "(indices + 1) * m(up_to, b) >= 1",
    "(indices + 1) * m(up_to, a) - (indices + 1) * m(up_to, b)",
    "round(indices * m(up_to, a))",
    "round((indices + 1) * m(before, a))",
    "round(m(up_to, step))",
    "m(up_to, a) > m(before, a)",
    "2 * m(up_to, b) > m(up_to, a)",
    "-2 * m(up_to, step) > 0",
    "indices * m(after, step) > 0",
    "m(before, a) < 1",
    "aggregate(before, a, 1) > 0",
    "m(up_to, b) == 1 / 3",
    "m(up_to, 2^60 + a) > m(up_to, 2^60 + b)",
    "m(up_to, a) - m(up_to, b) == 0.5",
    'm(up_to, a) == "a"',
    "m(up_to, 0.5 * real) > 0",
    'm(up_to, {"a": 0.1, "b": -0.1, "c": 0.0}[tokens]) == 0',
    "m(up_to, (indices / 4) * a) > 0",
]


def _require_literal_values(expression):
    """It gives whether a mean is still computed."""
    built = rasp.parse(f"{PREAMBLE}y = {expression};")._built
    node, graph = built.output.node, built.graph.copy()
    for word in WORDS:
        (found,) = Interpreter(built).arrays([node], built.read([word]), None)
        wanted = literal_values([node], list(word))[node]
        assert found.tolist() == wanted, (expression, word)
        assert type(found.tolist()[-1]) is type(wanted[-1]), (expression, word)
    computed = walk([node], inputs=lambda part: [other] if (other := shortcut(graph, part)) else part.inputs)
    return any(isinstance(part, Attend) and part.reducer is Reducer.MEAN for part in computed)


@pytest.fixture(autouse=True)
def _every_word_is_long(monkeypatch):
    monkeypatch.setattr(interpreter, "LONG_WORD", 0)


@pytest.mark.parametrize("template", WITHOUT_FLOATS)
def test_what_only_compares_or_rounds_a_share_takes_no_mean(template):
    rng = random.Random(template)
    for selector, sign in zip(SELECTORS, rng.sample(SIGNS, 6)):
        x, y = rng.sample(VALUES, 2)
        assert not _require_literal_values(template.format(s=selector, x=x, y=y, op=sign))


@pytest.mark.parametrize("expression", NEAR_MISSES)
def test_what_can_tell_a_float_from_a_count_keeps_its_floats(expression):
    assert _require_literal_values(expression)
