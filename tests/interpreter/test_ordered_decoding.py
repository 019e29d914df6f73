"""A decoder's steps under order comparisons: the literal evaluator's values, for work that grows as log n."""

import random
from itertools import product

import pytest

import rasp
from rasp.interpreter.decoding import box_tree, scalars
from rasp.interpreter.decoding.scalars import Failure
from rasp.interpreter.decoding.stepper import _Stepper
from rasp.interpreter.pairs.formulas import Formulas
from tests.support.literal import literal_values

PREAMBLE = """
x(i) := tokens_int(i)
A(i) := count [j <= i] (x(j) > 1)
B(i) := count [j <= i] (x(j) < 3)
D(i) := A(i) - B(i)
R(i) := (i * i * 7 + x(i)) % 1009
F(i) := 12 / (D(i) + 2)
N(i) := (1.0 * 10^308 * x(i)) * 0 + R(i) % 9
S(i) := tokens(i) + ["p", "q", "r"][i % 3]
"""
CONDITIONS = [
    *(f"A(j) {op} B(i) - 3" for op in ("<", "<=", ">", ">=", "!=")),
    "D(j) < D(i) and x(j) == x(i)",
    "R(i) - 200 <= R(j) < R(i)",
    "R(j) < R(i) and A(j) + 2 * B(j) > i // 2",
    "not (R(j) > R(i) or D(j) == D(i)) or x(j) == 0",
]
ODD_CONDITIONS = ["F(j) <= F(i)", "not (N(j) < N(i))", "S(j) > S(i)", "R(j) < R(i) and (x(j) * x(i)) % 3 == 1"]
ATTENTIONS = [
    "count [{}] (x(j) != 1)",
    "exists [{}] (x(j) == 3)",
    "leftmost [{}] j : -1",
    "rightmost [{}] (j - i) : 1",
    "max [{}] (R(j) % 5 if j % 2 == 0 else R(j) % 5 * 1.0) : -1",
    "min [{}] (R(j) - B(i)) : 0",
    "sum [{}] (A(j) * x(i) - B(i))",
    "mean [{}] (R(j) / 8)",
    "rightmost [{} by D(j)] j : -1",
]


def stepped(source, word):
    built = rasp.parse(PREAMBLE + source)._built
    stepper = _Stepper(Formulas(built.graph.copy()), built.output.node, ())
    return built.output.node, [None if isinstance(value, Failure) else value for value in map(stepper.step, word)]


@pytest.mark.parametrize("condition", CONDITIONS + ODD_CONDITIONS)
def test_each_step_equals_the_literal_evaluator(condition):
    rng = random.Random(condition)
    for attention in rng.sample(ATTENTIONS, 5):
        mask = rng.choice(["j <= i", "j < i", "j < i - 2"])
        source = f"y(i) := {attention.format(f'{mask}, {condition}')}"
        word = rng.choices("0123", k=28)
        node, values = stepped(source, word)
        assert list(map(repr, values)) == list(map(repr, literal_values([node], word)[node])), source


@pytest.mark.parametrize("condition, attention", list(zip(CONDITIONS, ATTENTIONS[::-1])))
def test_four_times_the_steps_are_far_from_sixteen_times_the_work(condition, attention, monkeypatch):
    merged, merge = [], scalars.Summary.merge
    monkeypatch.setattr(scalars.Summary, "merge", lambda *args: merged.append(1) or merge(*args))
    source, work = f"y(i) := {attention.format(f'j <= i, {condition}')}", []
    for length in (150, 600):
        word = random.Random(0).choices("0123", k=length)
        merged.clear()
        values = stepped(source, word)[1]
        work.append(len(merged))
    assert values == rasp.parse(PREAMBLE + source).run(word).tolist()
    assert 0 < work[1] < 10 * work[0]


def test_points_that_arrive_in_order_leave_the_tree_shallow():
    def alone(position):
        summary = scalars.Summary(scalars.Reducer.COUNT)
        summary.add(True, position)
        return summary

    def depth(box):
        return 1 + max(map(depth, box.halves), default=0)

    for step, axes in product((1, -1), (1, 2)):
        tree = box_tree.BoxTree((0,) * axes, {}, alone(0))
        for position in range(1, 1000):
            tree.add((step * position,) * axes, {}, alone(position))
        assert depth(tree._root) <= 20
        assert sorted(summary.count for _, summary in tree.groups([(0, step * 300)])) == [1, 300, 699]
