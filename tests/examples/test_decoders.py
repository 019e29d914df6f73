"""The decoders against plain Python: interpreted, and compiled both ways."""

import random
from itertools import product
from pathlib import Path

import pytest

import rasp
from tests.stdlib.simulators import run_turing

DECODERS = Path(__file__).parents[2] / "examples/decoders"


@pytest.fixture(params=["interpreter", "hard", "softmax"])
def load(request):
    def loaded(name):
        program = rasp.load(DECODERS / f"{name}.rasp")
        return program if request.param == "interpreter" else program.compile(attention=request.param)

    return loaded


def tape_after(word, tokens, blank):
    tape, head = dict(enumerate(word)), 0
    for written, move, *_ in tokens:
        tape[head] = written
        head += {"L": -1, "R": 1, "S": 0}[move]
    return "".join(tape[cell] for cell in sorted(tape)).strip(blank)


def test_parity(load):
    machine = load("parity")
    for word in map(list, ["0", "1", "11", "1011", "0110100110010111"]):
        assert len(machine.generate(word)) == len(word)
        assert machine.accepts(word) == (word.count("1") % 2 == 1)


def test_s5(load):
    machine = load("s5")
    for word in ["s", "ss", "rrrr", "rrrrr", "sr" * 4, "sr" * 5, "srrsrrr" * 2, "srsrrrr" * 3]:
        cards = [1, 2, 3, 4, 5]
        for move in word:
            cards = [cards[1], cards[0], *cards[2:]] if move == "s" else [*cards[1:], cards[0]]
        assert machine.accepts(list(word), steps=len(word)) == (cards == sorted(cards))


def test_s5_has_a_state_for_each_permutation():
    assert sum(token.startswith("[") for token in rasp.load(DECODERS / "s5.rasp")._built.alphabet) == 120


def test_palindrome(load):
    machine = load("palindrome")
    for word in map(list, ["a", "ab", "bb", "aba", "abb", "abba", "abaa", "babab", "abaaabba"]):
        assert machine.accepts(word) == (word == word[::-1])


def test_addition(load):
    machine, rng = load("addition"), random.Random(0)
    for left, right in [(0, 0), (5, 3), (1, 15), (15, 1), (rng.randrange(32), rng.randrange(32))]:
        word = list(f"{left:b}+{right:b}")
        assert tape_after(word, machine.generate(word), "_") == f"{left + right:b}"


@pytest.mark.parametrize("states, steps, ones", [(2, 6, 4), (4, 107, 13)])
def test_busy_beaver(load, states, steps, ones):
    tokens = load(f"busy_beaver{states}").generate(["^"])
    assert (len(tokens), tape_after([], tokens, "0").count("1")) == (steps, ones)


def test_five_state_machine_starts_as_its_simulator_does(load):
    rows = ["1RB0LC", "1RC1RD", "1LA0RB", "0RE1RZ", "1LC1RA"]
    table = {state: {"0": row[:3], "1": row[3:]} for state, row in zip("ABCDE", rows)}
    expected, _ = run_turing(table, "A", "0", ["Z"], [], 200_000)
    assert (len(expected), tape_after([], expected, "0").count("1")) == (134_467, 501)
    with pytest.raises(rasp.OutOfSteps) as stop:
        load("busy_beaver5").generate(["^"], steps=200)
    assert stop.value.tokens == expected[:200]


def test_divides(load):
    machine = load("divides")
    for a, b in product([0, 3, 4], [0, 1, 2, 3]):
        assert machine.accepts(["^", *"a" * a, *"b" * b]) == (b > 0 and a % b == 0)
