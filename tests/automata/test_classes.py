import json
import pickle
import random
import re
from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import pytest

from rasp import RaspError, automaton, classify, ltl, parse, regex
from rasp.automata.classes.solvability import solvable_group
from rasp.automata.tables import Budget
from tests.automata import monoids
from tests.support.cases import FOLDER
from tests.support.languages import bounded_dyck_pattern, from_effects

CASES = list(map(json.loads, (FOLDER / "languages.jsonl").read_text("utf-8").splitlines()))


def after(dfa, state, word):
    for token in re.sub(r"(.)\{(\d+)\}", lambda run: run[1] * int(run[2]), word):
        state = dfa.transitions[state][dfa.alphabet.index(token)]
    return state


def check_witnesses(found):
    """Reads the words and the states out of each sentence, and tries them on the automaton."""
    dfa = found.dfa
    assert set(found.reasons) == {name for name, holds in found.as_dict()["classes"].items() if holds is False}
    for name, reason in found.reasons.items():
        words = re.findall(r'"(.*?)"', reason)
        states = list(map(int, re.findall(r"\d+", re.sub(r'".*?"|\(\S+ more\)', "", reason))))
        whole = "more)" not in reason
        if name == "r_trivial":
            assert states[0] != states[1] == after(dfa, states[0], words[0])
            assert after(dfa, states[1], words[1]) == states[0]
        elif name.startswith("crasp"):
            assert [after(dfa, 0, word) for word in words[:2]] == states
            assert len(words) == 3 or name == "crasp_end_marker"
            assert len({after(dfa, state, "".join(words[2:])) in dfa.accepting for state in states}) == 2
        elif name == "star_free":
            assert states[0] == states[-1] != states[1] == after(dfa, states[0], words[-1])
            assert not whole or [after(dfa, state, words[-1]) for state in states[:-1]] == states[1:]
        elif name == "ac0":
            *states, moved, one, other = states
            assert [after(dfa, moved, word) for word in words] == [one, other] and one != other
            assert "{" in reason or len(words[0]) == len(words[1])
            assert not whole or all(sorted(after(dfa, state, word) for state in states) == states for word in words)
        elif whole and len(states) < 7:
            generators = [tuple(states.index(after(dfa, state, word)) for state in states) for word in words]
            assert not monoids.is_solvable(monoids.generated(generators))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("regex", "automaton"))
def test_cases(case):
    found = classify(
        automaton(case["automaton"]) if "automaton" in case else regex(case["regex"], case["alphabet"]).to_dfa()
    )
    assert {name: getattr(found, name) for name in case["classes"]} == case["classes"]
    check_witnesses(found)


def random_effect(rng, size):
    """The last state is a trap. Permutations of a few states, with the rest trapped, make every class common."""
    kind = rng.randrange(4)
    if kind == 0:
        return [*rng.sample(range(size), size), size]
    if kind == 1:
        return [rng.randrange(state // 2, size + 1) for state in range(size)] + [size]
    return [rng.choice([(state + 1) % size, rng.randrange(size), size]) for state in range(size)] + [size]


def check_random_automata(seed, count):
    rng, seen = random.Random(seed), set()
    for _ in range(count):
        size = rng.randint(2, 5)
        dfa = from_effects([random_effect(rng, size) for _ in range(2)], rng.sample(range(size), rng.randint(1, 2)))
        found, expected = classify(dfa), monoids.classes(dfa)
        assert {name: getattr(found, name) for name in expected} == expected, dfa.to_json()
        check_witnesses(found)
        seen.add(len(found.reasons))
    return seen


def test_random_automata_against_their_monoids():
    assert check_random_automata(0, 150) == set(range(7))


def test_random_groups_have_the_right_members():
    rng, orders = random.Random(0), set()
    for _ in range(40):
        cut = rng.choice([2, 3, 4, 4, 5])
        generators = [(*rng.sample(range(cut), cut), *rng.sample(range(cut, 6), 6 - cut)) for _ in range(2)]
        listed, group = monoids.generated(generators), solvable_group(np.array(generators), Budget())
        assert (group is not None) == monoids.is_solvable(listed)
        orders.add(group and len(listed))
        for element in [*listed, *(tuple(rng.sample(range(6), 6)) for _ in range(20))] if group else []:
            assert (np.array(element) in group) == (element in listed)
    assert {None, 24} < orders


def rotation(size):
    return [*range(1, size), 0]


def swap(size):
    return [1, 0, *range(2, size)]


def wreath(depth):
    """Generates all symmetries of a binary tree: a solvable group of order 2 ** (2 ** depth - 1)."""
    return [
        [leaf ^ (1 << level) if leaf < 2 << level else leaf for leaf in range(1 << depth)] for level in range(depth)
    ]


def word_problem(size):
    elements = {element: number for number, element in enumerate(permutations(range(size)))}
    return [[elements[monoids.then(g, h)] for g in elements] for h in (rotation(size), swap(size))]


def random_map(seed, size):
    return random.Random(seed).choices(range(size), k=size)


@pytest.mark.parametrize(
    ("effects", "solvable"),
    [
        ([rotation(8), swap(8)], False),
        ([rotation(100), swap(100)], False),
        ([rotation(30), swap(30), [0, 0, *range(2, 30)]], False),
        (word_problem(6), False),
        (wreath(5), True),
        ([rotation(101), [2 * state % 101 for state in range(101)]], True),
        ([random_map(0, 200), random_map(1, 200)], False),
    ],
    ids=["S8", "S100", "all maps", "S6 on itself", "tree", "affine", "random"],
)
def test_monoids_too_large_to_list(effects, solvable):
    found = classify(from_effects(effects, [0]), max_states=1_000)
    assert (found.ac0, found.solvable) == (False, solvable)
    check_witnesses(found)


def monotone(size):
    """Each letter moves one state to a neighbour. They generate every map that keeps the order, and none cycles."""
    moves = [(p, q) for p in range(size) for q in (p - 1, p + 1) if 0 <= q < size]
    return from_effects([[q if state == p else state for state in range(size)] for p, q in moves], [size - 1])


def test_a_large_monoid_with_no_group():
    assert classify(monotone(7)).star_free


def test_one_class_past_the_budget_leaves_the_others():
    found = classify(monotone(9), max_states=20)
    assert not found.crasp
    with pytest.raises(RaspError, match="`star_free` is undecided"):
        _ = found.star_free
    assert found.as_dict()["classes"]["ac0"] is None
    assert "?    `solvable` is undecided" in str(found)


def test_counting_tracks_two_hundred_states():
    found = classify(regex(bounded_dyck_pattern(200)).to_dfa())
    assert (found.r_trivial, found.crasp) == (False, True)


def test_it_prints_and_pickles():
    found = classify(regex(r"<*(\&<*\&<*)*").to_dfa())
    assert str(pickle.loads(pickle.dumps(found))) == str(found)
    assert str(found).count("witness: ") == 5
    assert found.reasons["ac0"] in ElementTree.fromstring(found._repr_html_()).itertext()


def test_any_language_can_be_classified():
    for language in (regex("(a|b)*b"), parse(ltl("b", "ab", at="last"))):
        assert set(classify(language).reasons) == {"r_trivial", "crasp_end_marker"}
    with pytest.raises(RaspError, match="not str"):
        classify("(ab)*")
