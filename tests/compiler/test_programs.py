"""Programs of the kinds that people write, from programs.txt: a name and an alphabet, then the source."""

import json
import random
from pathlib import Path

import pytest

import rasp
from tests.compiler.random_models import difference

BLOCKS = Path(__file__).with_name("programs.txt").read_text(encoding="utf-8").split("==== ")[1:]


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.partition(" | ")[0])
def test_written_program(block):
    heading, source = block.split("\n", 1)
    alphabet = heading.partition(" | ")[2]
    program = rasp.parse(f"@alphabet {json.dumps(list(alphabet))}\n{source}")
    rng = random.Random(heading)
    assert difference(program, program.compile(rng.choice(["hard", "softmax"]), max_len=16), rng) is None


@pytest.mark.parametrize("attention", ["hard", "softmax"])
@pytest.mark.parametrize("reducer", ["count [True] (%s)", "leftmost [j > i, %s] j : -1", "max [True, %s] d(j) : 0"])
@pytest.mark.parametrize("order", ["<", ">="])
def test_an_order_of_wide_integers_goes_digit_by_digit(order, reducer, attention):
    depth = '@alphabet "a", "b"\nd(i) := sum [j <= i] (2 if Q_a(j) else -1)\n'
    program = rasp.parse(f"{depth}y(i) := {reducer % f'd(j) {order} d(i) - 3'}")
    model = program.compile(attention, max_len=180)
    assert model.parameter_count < 200_000
    assert difference(program, model, random.Random(0)) is None
