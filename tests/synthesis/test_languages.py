import json
import random
import re

import pytest

import rasp
from tests.support.cases import FOLDER
from tests.support.languages import bounded_dyck_pattern, from_effects

CASES = list(map(json.loads, (FOLDER / "languages.jsonl").read_text("utf-8").splitlines()))


def automaton_of(case):
    return (
        rasp.regex(case["regex"], case["alphabet"]).to_dfa() if "regex" in case else rasp.automaton(case["automaton"])
    )


def assert_follows(runner, dfa, length=24):
    """At every position of walks that mostly keep out of sinks, against the table in plain Python."""
    rng, words, expected = random.Random(0), [], []
    for _ in range(30):
        state, word, verdicts = 0, [], []
        for _ in range(length):
            row = dfa.transitions[state]
            onward = [letter for letter, target in enumerate(row) if set(dfa.transitions[target]) != {target}]
            letter = rng.choice(onward) if onward and rng.random() < 0.95 else rng.randrange(len(row))
            state = row[letter]
            word.append(dfa.alphabet[letter])
            verdicts.append(state in dfa.accepting)
        words.append(word)
        expected.append(verdicts)
    assert [values.tolist() for values in runner.run_batch(words)] == expected


def assert_reads_well(source):
    lines = source.splitlines()
    defined = [(place, line.partition("(")[0]) for place, line in enumerate(lines) if re.match(r"\w+\(i\) :=", line)]
    assert defined[-1][1] == "accept"
    code = "\n".join(line for line in lines if not line.startswith("#"))
    for place, name in defined:
        assert lines[place - 1].startswith("# "), f"{name} has no comment"
        assert name == "accept" or len(re.findall(rf"\b{name}\(", code)) > 1, f"{name} is unused"


def dialect_line(program):
    return re.search("^@dialect (.*)", program.source, re.MULTILINE)[1]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("regex", "automaton"))
def test_each_language_gets_its_weakest_form(case):
    dfa, classes = automaton_of(case), case["classes"]
    program = rasp.synthesize(dfa, max_len=24)
    assert dialect_line(program) == (
        "brasp" if classes["star_free"] else "brasp, periodic" if classes["ac0"] else "rasp"
    )
    assert ("@max_len 24" in program.source) == (not classes["solvable"])
    assert_follows(program, dfa)
    assert_reads_well(program.source)
    if classes["crasp"]:
        program = rasp.synthesize(dfa, "crasp")
        assert dialect_line(program) == "crasp"
        assert_follows(program, dfa)
        assert_reads_well(program.source)
    else:
        with pytest.raises(rasp.RaspError, match="no crasp program: no counts tell state"):
            rasp.synthesize(dfa, "crasp")


def test_bounded_brackets_fit_on_a_screen():
    source = rasp.synthesize(rasp.regex(bounded_dyck_pattern(2), "ab")).source
    assert len(source.splitlines()) <= 24
    assert max(map(len, source.splitlines())) <= 120


def test_refusals_name_their_cause():
    with pytest.raises(rasp.RaspError, match=r'no brasp program: .*repeating "a" cycles'):
        rasp.synthesize(rasp.regex("(aa)*", "a"), "brasp")
    s5 = from_effects([[1, 0, 2, 3, 4], [1, 2, 3, 4, 0]], [0])
    with pytest.raises(rasp.RaspError, match=r"(?s)not solvable.*state a max_len"):
        rasp.synthesize(s5)
    with pytest.raises(rasp.RaspError, match="max_len must be a whole number"):
        rasp.synthesize(s5, max_len=0)
    with pytest.raises(rasp.RaspError, match="no dialect 'RASP'"):
        rasp.synthesize(s5, "RASP")
