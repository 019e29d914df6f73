import json
import random
from pathlib import Path

import pytest

import rasp
from rasp import regex
from rasp.proofs.finite_state.program_machine import program_machine
from rasp.proofs.work_budget import WorkBudget
from tests.support.languages import bounded_dyck_pattern, values_of, words_up_to
from tests.support.random_programs import random_program

CASES = [
    json.loads(line) for line in (Path(__file__).parents[1] / "cases/notation.jsonl").read_text("utf8").splitlines()
]
RECOGNISERS = [case for case in CASES if case["dialect"] == "brasp" and "accept" in case["runs"][0]]
AB = '@alphabet "a", "b"\n'


@pytest.mark.parametrize("case", RECOGNISERS, ids=lambda case: case["name"])
@pytest.mark.usefixtures("splitting")
def test_the_sample_programs(case):
    dfa = rasp.parse(case["source"]).to_dfa()
    assert [dfa.accepts(run["input"]) for run in case["runs"]] == [run["accept"] for run in case["runs"]]


@pytest.mark.usefixtures("splitting")
def test_random_programs_at_every_position():
    rng = random.Random(0)
    for _ in range(40):
        source = random_program(rng, "brasp")
        program = rasp.parse(source)
        built = program._built
        machine = program_machine(built, built.output, built.alphabet, WorkBudget())
        words = [rng.choices(built.alphabet, k=rng.randint(1, 14)) for _ in range(40)]
        for word, expected in zip(words, program.run_batch(words)):
            assert values_of(machine, list(map(built.alphabet.index, word))) == expected.tolist(), (source, word)


def test_dyck_of_depth_two_is_its_regular_expression():
    program = rasp.parse(CASES[0]["source"])
    assert program.to_dfa() == regex(bounded_dyck_pattern(2).replace("a", "l").replace("b", "r"), "lr").to_dfa()


def test_periodic_programs_need_not_be_star_free():
    dfa = rasp.parse(AB + "y(i) := forall [True] (Q_a(j) == (j % 2 == 0)) and i % 4 == 3").to_dfa()
    assert dfa == regex("(abab)*", "ab").to_dfa()
    assert not dfa.is_star_free()


def test_an_output_and_an_alphabet_can_be_chosen():
    program = rasp.parse("ends(i) := Q_b(i)\nstarts(i) := leftmost [True] Q_b(j) : False")
    assert program.to_dfa(output="ends", alphabet="ab") == regex(".*b", "ab").to_dfa()


def test_a_word_with_a_fault_is_not_accepted():
    program = rasp.parse(AB + 'd = {"a": True};\ny(i) := leftmost [True] d[tokens(j)] : False')
    assert program.to_dfa() == regex("a.*", "ab").to_dfa()


@pytest.mark.parametrize(
    "definition",
    [
        "d[tokens(i)]",
        "d[tokens(i)] if Q_a(i) else 2",
        "Q_b(i) or d[tokens(i)] == 1",
        "rightmost [j < i, d[tokens(j)] == 1] Q_a(i) : False",
        "rightmost [j > i] d[tokens(j)] : 0",
        'rightmost [j < i, Q_b(j)] "x" : 0',
    ],
)
@pytest.mark.usefixtures("splitting")
def test_faults_fall_where_the_interpreter_has_them(definition):
    program = rasp.parse(f'{AB}d = {{"a": 1}};\ny(i) := {definition}')
    built = program._built
    machine = program_machine(built, built.output, built.alphabet, WorkBudget())
    for word in words_up_to("ab", 4):
        try:
            expected = program.run(word).tolist()
        except rasp.RaspError:
            assert None in values_of(machine, list(map("ab".index, word))), word
        else:
            assert values_of(machine, list(map("ab".index, word))) == expected, word


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (AB + "y(i) := 2 * count [j <= i] Q_a(j) > i", "no finite automaton was found for `y`"),
        (AB + "y(i) := tokens(i)", "not Boolean"),
        ('y(i) := tokens(i) == "a"', "has no alphabet"),
        (AB + '@next n\nn(i) := "a"\ny(i) := Q_a(i)', "after generation"),
        (AB + "y(i) := i % 1000000000 == 5", "budget of 500 states"),
        (AB + "x(i) := Q_a(i)\nfor k in range(40) { x(i) := rightmost [j < i] x(j) : False }", "budget of 500 states"),
    ],
)
def test_refusals(source, cause):
    with pytest.raises(rasp.RaspError, match=cause):
        rasp.parse(source).to_dfa(max_states=500)
