"""Verdicts of programs that count with no mask."""

import itertools
import random
from dataclasses import replace

import pytest

import rasp
from rasp.proofs.last_position import causal_verdict
from rasp.runners import runner_of
from tests.support.extras import require
from tests.support.literal import literal_run
from tests.support.random_programs import random_program


def program(body):
    return rasp.parse(f'@alphabet "a", "b"\n{body}')


MAJORITY = "y(i) := count [j <= i] Q_a(j) > count [j <= i] Q_b(j)"


@pytest.mark.parametrize(
    "unmasked",
    [
        "y(i) := count [True] Q_a(j) > count [True] Q_b(j)",
        "y(i) := 2 * count [True] Q_a(j) > length(i)",
        'y = selector_width(select(tokens, "a", ==)) > selector_width(select(tokens, "b", ==));',
    ],
)
def test_majority_with_no_mask_is_proved(unmasked):
    require("z3")
    assert rasp.verify(program(unmasked), program(MAJORITY)).proved


def test_a_long_difference_is_found():
    require("z3")
    rare = program("y(i) := count [True] Q_a(j) > count [True] Q_b(j) and count [True] Q_b(j) != 3000")
    assert len(rasp.verify(rare, program(MAJORITY)).counterexample) == 6001


@pytest.mark.parametrize(
    "body",
    [
        # Read at j, the count of the whole word is not the count so far.
        "all(i) := count [True] Q_a(j)\ny(i) := count [j <= i] (Q_a(j) and all(j) >= 0) > count [j <= i] Q_b(j)",
        # This faults at the first position of a word with 3,000 a's, and never at the last.
        "y(i) := count [True] Q_a(j) > count [True] Q_b(j) + 0 * (1 // (count [j > i] Q_a(j) - 3000))",
    ],
    ids=["read at j", "may fault"],
)
def test_what_needs_the_earlier_positions_is_only_searched(body):
    assert not rasp.verify(program(body), program(MAJORITY), search_length=6).proved


def rewritten_programs(seeds):
    """Holds each random program that is rewritten to the literal evaluator, and counts them."""
    changed = 0
    for seed in seeds:
        source = random_program(random.Random(seed), ("brasp", "rasp", "classic")[seed % 3])
        built = runner_of(rasp.parse(source)).built
        for name, binding in built.sequences.items():
            other, verdict = causal_verdict(built, binding)
            if verdict is binding:
                continue
            changed += 1
            for word in itertools.chain(*(itertools.product(built.alphabet, repeat=n) for n in (1, 3))):
                before, after = literal_run(built, word, name), literal_run(replace(other, output=verdict), word)
                assert None not in before + after, (source, name, word)
                assert before[-1] == after[-1], (source, name, word)
    return changed


def test_the_last_value_is_kept_and_nothing_faults():
    assert rewritten_programs(range(60)) > 10
