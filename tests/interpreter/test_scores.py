"""Attention with `by`, against its definition in plain Python."""

import os
import random

import pytest

import rasp
from rasp.graph.printer import print_program
from rasp.interpreter import Evaluation
from rasp.interpreter.decoding import memory
from rasp.interpreter.pairs import ranges
from tests.support.literal import literal_run

SEEDS = range(int(os.environ.get("RASP_SEEDS", 40)))
PREAMBLE = """
@alphabet range(7)
x = tokens_int - 3;
w(i) := sum [j <= i] x(j)
"""
# Each is Python too.
PAST = ["j <= i", "j < i", "j < i - 2", "i - 4 <= j <= i"]
MASKS = [*PAST, "True", "j > i", "j != i"]
CONDITIONS = ["True", "True", "x(j) > -2", "x(i) != 0", "x(j) == x(i)", "w(j) <= w(i)", "x(j) != x(i) or j % 2 == 0"]
WHOLE_SCORES = [
    "w(j)",
    "x(j) - i",
    "x(i) * w(j) + j",
    "x(i) * j - 2 * j",
    "w(i) * x(j) + i",
    "-(j - w(i)) ** 2",
    "(i - 9) * w(j) - w(j) ** 2",
    "(x(i) * w(j) + j) * 2 ** 49 + x(j)",
]
REAL_SCORES = ["0.1 * x(i) * j - 0.3 * j", "w(j) / (i + 1) + x(j) / 3", "x(i) * w(j) / 7 + 1e16", "x(j) / 10 - w(i)"]
OTHER_SCORES = ["x(j) > 0", "x(i) * j + i * x(j)", "x(i) * j % 5", "x(i) * 10 ** 30 * w(j)", "i"]
REDUCERS = {
    "leftmost [{}] j : -1": lambda i, best, x: best[0] if best else -1,
    "rightmost [{}] j + i : -1": lambda i, best, x: best[-1] + i if best else -1,
    "max [{}] x(j) : 9": lambda i, best, x: max(map(x, best), default=9),
    "min [{}] x(j) * i : 9": lambda i, best, x: min((x(j) * i for j in best), default=9),
    "sum [{}] (j - i)": lambda i, best, x: sum(j - i for j in best),
    "mean [{}] j": lambda i, best, x: sum(best) / max(1, len(best)),
    "count [{}] True": lambda i, best, x: len(best),
    "count [{}] (x(j) < x(i))": lambda i, best, x: sum(x(j) < x(i) for j in best),
    "exists [{}] (x(j) > 0 and j < i)": lambda i, best, x: any(x(j) > 0 and j < i for j in best),
    "forall [{}] (x(j) < 2)": lambda i, best, x: all(x(j) < 2 for j in best),
}


def attention(rng, masks=MASKS, scores=(*WHOLE_SCORES, *REAL_SCORES, *OTHER_SCORES)):
    """Its text, and a function that gives its values on a word."""
    form, mask, condition, score = map(rng.choice, (list(REDUCERS), masks, CONDITIONS, scores))

    def values(word):
        names = {"x": lambda j: word[j] - 3, "w": lambda j: sum(word[: j + 1]) - 3 * (j + 1)}
        matches, score_of = (eval(f"lambda i, j: {text}", names) for text in (f"({mask}) and ({condition})", score))
        rows = [{j: score_of(i, j) for j in range(len(word)) if matches(i, j)} for i in range(len(word))]
        best = [[j for j in row if row[j] == max(row.values())] for row in rows]
        return [REDUCERS[form](i, js, names["x"]) for i, js in enumerate(best)]

    return form.format(f"{mask}, {condition} by {score}".replace(", True by", " by")), values


def test_every_reducer_takes_a_score(every_path):
    for seed in SEEDS:
        rng = random.Random(seed)
        text, values = attention(rng)
        program = rasp.parse(f"{PREAMBLE}y(i) := {text}")
        words = [rng.choices(range(7), k=rng.randint(1, 24)) for _ in range(rng.choice([1, 3]))]
        assert [row.tolist() for row in program.run_batch(words)] == list(map(values, words)), text


def test_the_literal_evaluator_and_the_printer_agree():
    for seed in SEEDS:
        rng = random.Random(-seed)
        (text, values), word = attention(rng), rng.choices(range(7), k=8)
        built = rasp.parse(f"{PREAMBLE}y(i) := {text}")._built
        printed = print_program(built)
        assert literal_run(built, word) == rasp.parse(printed).run(word).tolist() == values(word), text
        assert (" by " in printed) != ("by i]" in text)


@pytest.mark.parametrize("score", [*WHOLE_SCORES[:-1], *REAL_SCORES[:2], REAL_SCORES[3]])
def test_a_product_form_never_looks_at_all_pairs(monkeypatch, score):
    word, looked_at, blocks = random.Random(0).choices(range(7), k=1500), [], ranges.Ranges.blocks
    monkeypatch.setattr(ranges.Ranges, "blocks", lambda self: looked_at.append(self.pairs) or blocks(self))
    program = rasp.parse(f"{PREAMBLE}y(i) := leftmost [j < i, x(j) > -3 by {score}] j : -1")
    found = program.run(word)
    assert sum(looked_at) < len(word) ** 2 / 20
    sums = program.run(word, output="w").tolist()
    score_of = eval(f"lambda i, j: {score}", {"x": lambda j: word[j] - 3, "w": sums.__getitem__})
    for i in range(50, len(word), 50):
        assert found[i] == max((j for j in range(i) if word[j]), key=lambda j: score_of(i, j))


def test_a_step_of_generation_tries_few_positions(monkeypatch):
    tried, call = [], memory._Expression.__call__
    monkeypatch.setattr(memory._Expression, "__call__", lambda *args: tried.append(1) or call(*args))
    program = rasp.parse(f"{PREAMBLE}y(i) := (rightmost [j <= i by -(2 * j - i) ^ 2] j : 0) % 7\n@next y")
    assert program.generate([0], steps=500) == [(i + 1) // 2 % 7 for i in range(500)]
    assert len(tried) < 500 * 20


def test_generation():
    for seed in SEEDS:
        rng = random.Random(seed)
        text, values = attention(rng, PAST)
        program = rasp.parse(f"{PREAMBLE}y(i) := (round(6 * ({text})) + i * i // 3) % 7\n@next y")
        word = [3, *program.generate([3], steps=24)]
        assert word[1:] == [(round(6 * value) + i * i // 3) % 7 for i, value in enumerate(values(word[:-1]))], text


@pytest.mark.parametrize(
    "head",
    [
        "j <= i by 6 // x(j) * x(i)",
        "j <= i, x(j) != 0 by 6 // x(j) * x(i)",
        "j < i by j * (6 // x(i))",
        "j <= i by x(j) + 6 // x(i) + i * j",
        "j <= i by x(i) / x(j)",
        "j <= i, 6 // x(j) > 0 by x(i) * j",
        "j <= i by x(i) * (1e999 * x(j))",
    ],
)
def test_faults_and_nans(every_path, head):
    program = rasp.parse(f"{PREAMBLE}y(i) := rightmost [{head}] j % 7 : 0\n@next y")
    for word in ([1, 5, 6, 3, 0, 4], [4, 3]):
        expected = literal_run(program._built, word)
        assert Evaluation(program._built, word).values(program._built.next.node) == expected
        if expected[-1] is None:
            with pytest.raises(rasp.RaspError, match="division by zero"):
                program.generate(word, steps=1)
        else:
            assert program.generate(word, steps=1) == expected[-1:]


@pytest.mark.parametrize(
    ("text", "kind", "causal"),
    [
        ("leftmost [j <= i by w(j)] j : -1", "unique-hard", True),
        ("mean [j < i by w(j)] j", "average-hard", True),
        ("exists [True by w(j)] (j <= i)", "unique-hard", False),
    ],
)
def test_the_checker_counts_one_attention(text, kind, causal):
    info = rasp.parse(f"w(i) := tokens_int(i) * i\ny(i) := {text}").info
    assert (info.dialect, info.depth, info.attention, info.causal) == ("rasp", 1, kind, causal)
