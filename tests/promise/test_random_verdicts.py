"""What `verify` says of nearly equal programs is true, and it says enough."""

from collections import Counter
from types import SimpleNamespace

import pytest

import rasp
from tests.promise.random_verdicts import FAULTS, falsehood, trial


def test_verdicts_on_random_pairs_are_true():
    trials = [trial(seed) for seed in range(30)]
    assert not [each for each in trials if each[1] in FAULTS]
    outcomes = Counter(outcome for _, outcome, _ in trials)
    assert outcomes["proved"] >= 12 and outcomes["different"] >= 4, outcomes


@pytest.mark.parametrize(
    ("other", "counterexample"), [("1.5", None), ('{"a": 1}[tokens(i)]', None), ("1.0", ["a"])], ids=str
)
def test_a_false_verdict_is_noticed(other, counterexample):
    a, b = (rasp.parse(f'@alphabet "a", "b"\ny(i) := {formula}') for formula in ("1", other))
    equal = counterexample is None
    claim = SimpleNamespace(
        equal=equal, proved=equal, counterexample=counterexample, compared="positions", all_skipped=False
    )
    assert falsehood(a, b, claim)


def test_a_false_claim_that_nothing_was_compared_is_noticed():
    sound, broken = (rasp.parse(f'@alphabet "a"\ny(i) := {{"{key}": 1}}[tokens(i)]') for key in "ab")
    result = rasp.verify(broken, broken)
    assert not falsehood(broken, broken, result) and falsehood(broken, sound, result)
