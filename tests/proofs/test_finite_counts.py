"""Programs that count, and are finite-state all the same."""

import random
from pathlib import Path

import pytest

import rasp
from rasp import regex, verify
from rasp.automata.tables import Undecided
from rasp.proofs.finite_state.program_machine import program_machine
from rasp.proofs.work_budget import WorkBudget
from tests.proofs.counting_programs import Twins
from tests.support.languages import values_of
from tests.support.literal import literal_run

COUNTS = '@alphabet "a", "b"\na(i) := count [j <= i] Q_a(j)\nb(i) := count [j <= i] Q_b(j)\n'
TWINS = sorted((Path(__file__).parents[2] / "examples/languages").glob("*_crasp.rasp"))


@pytest.mark.parametrize("path", TWINS, ids=lambda path: path.stem)
def test_each_counting_example_is_its_twin(path):
    assert verify(rasp.load(path), rasp.load(path.with_name(path.name.replace("_crasp", "")))).proved


@pytest.mark.parametrize(
    ("definition", "pattern"),
    [
        ("a(i) >= 40", "(b*a){40}.*"),
        ("a(i) > 1.5", "(b*a){2}.*"),
        ("(a(i) - b(i)) % 2 == 0", "(..)*"),
        ("a(i) // 2 % 2 == 1", "((b*a){4})*(b*a){2,3}b*"),
        ("a(i) in [1, 3]", "b*ab*|(b*a){3}b*"),
        ("a(i) == b(i) and a(i) <= 2", "ab|ba|aabb|abab|abba|baab|baba|bbaa"),
        ("min(a(i), 2) == min(b(i), 1)", "a(b+)|b+ab*"),
        ("i == 2 and count [True] Q_b(j) == 0", "aaa"),
        ("exists [True] (Q_b(j) and j == length(j) - 3)", ".*b.."),
        ("exists [j < i, i - j <= 30] Q_a(j)", ".*ab{0,29}."),
        ("exists [j != i, (i - j) % 2 == 0] Q_a(j)", ".*a(..)+"),
        ("count [True] (tokens(j) == tokens(i)) == 1", "a*b|b*a"),
        ("a(i) == b(i) and forall [j <= i] (a(j) >= b(j)) and (max [j <= i] (a(j) - b(j)) : 0) <= 1", "(ab)*"),
        ('aggregate(select(indices, indices - 1, ==), tokens, "b")(i) == "a"', ".*a."),
    ],
)
def test_the_automaton_of_a_program_that_counts(definition, pattern):
    assert rasp.parse(f"{COUNTS}y(i) := {definition}").to_dfa() == regex(pattern, "ab").to_dfa()


def check_random_programs(seeds):
    """How many had a bimachine. It must agree with the literal evaluator at every position, faults included."""
    found = 0
    for seed in seeds:
        rng = random.Random(seed)
        source = rng.choice(Twins(rng, wild=True).sources(rng.randint(1, 2)))
        built = rasp.parse(source)._built
        try:
            machine = program_machine(built, built.output, built.alphabet, WorkBudget(300))
        except Undecided:
            continue
        found += 1
        for length in (1, 2, 3, 4, 6, 9, 14, 24):
            word = rng.choices("abc", [rng.random() ** 2 for _ in "abc"], k=length)
            assert values_of(machine, list(map("abc".index, word))) == literal_run(built, word), (source, word)
    return found


def test_random_programs_at_every_position():
    assert check_random_programs(range(10)) >= 5
