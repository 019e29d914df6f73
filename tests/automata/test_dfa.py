import json
import pickle
import random
import subprocess
from xml.etree import ElementTree

import pytest
from automata.fa.dfa import DFA

from rasp import RaspError, automaton, regex
from tests.support.extras import require_program
from tests.support.languages import words_up_to


def by_rule(step, accepts, states, symbols="01"):
    return {
        "input_symbols": list(symbols),
        "transitions": {state: {symbol: step(state, symbol) for symbol in symbols} for state in range(states)},
        "initial_state": 0,
        "final_states": [state for state in range(states) if accepts(state)],
    }


def after(dfa, state, word):
    for token in word:
        state = dfa.transitions[state][dfa.alphabet.index(token)]
    return state


def has_cycle_by_brute_force(dfa):
    effects = [tuple(dfa.states)]
    for effect in effects:
        for letter in range(len(dfa.alphabet)):
            if (longer := tuple(dfa.transitions[state][letter] for state in effect)) not in effects:
                effects.append(longer)
    for effect in effects:
        for state in dfa.states:
            for _ in dfa.states:
                state = effect[state]
            if effect[state] != state:
                return True
    return False


def test_cycles_of_random_automata():
    rng, verdicts = random.Random(0), set()
    for _ in range(150):
        dfa = automaton(by_rule(lambda state, _: rng.randrange(state // 2, 5), lambda _: rng.random() < 0.5, 5))
        cycle = dfa.cycle()
        verdicts.add(cycle is None)
        assert (cycle is not None) == has_cycle_by_brute_force(dfa)
        if cycle:
            assert len(set(cycle.states)) == len(cycle.states) > 1
            assert after(dfa, 0, cycle.prefix) == cycle.states[0]
            assert [after(dfa, state, cycle.word) for state in cycle.states] == cycle.states[1:] + cycle.states[:1]
    assert verdicts == {True, False}


def test_tomita_3_and_6_are_not_star_free():
    # States: at rest, odd 1s, odd 1s then odd 0s, odd 1s then even 0s, failed.
    tomita3 = [(0, 1), (2, 0), (3, 4), (2, 1), (4, 4)]
    assert not automaton(by_rule(lambda state, bit: tomita3[state][int(bit)], {0, 1, 3}.__contains__, 5)).is_star_free()
    assert not automaton(by_rule(lambda state, bit: (state + 1 + int(bit)) % 3, {0}.__contains__, 3)).is_star_free()


def test_automata_lib_objects_partial_ones_too():
    theirs = DFA.from_finite_language(set("ab"), {"ab", "abb", "b"})
    assert automaton(theirs) == regex("abb?|b", "ab").to_dfa()
    assert automaton(theirs.input_parameters) == automaton(theirs)


def test_json_is_read_back_and_by_automata_lib():
    dfa = regex("(ab|ba)+", "ab").to_dfa()
    assert automaton(dfa.to_json()) == automaton(("\ufeff" + dfa.to_json()).encode()) == dfa
    fields = {name: set(value) if type(value) is list else value for name, value in json.loads(dfa.to_json()).items()}
    theirs = DFA(**fields)
    assert all(theirs.accepts_input(word) == dfa.accepts(word) for word in words_up_to("ab", 6))
    assert pickle.loads(pickle.dumps(dfa)) == dfa


def test_the_empty_word_is_in_no_language():
    dfa = regex("", "ab").to_dfa()
    assert (dfa.is_empty(), dfa.shortest_word(), len(dfa)) == (True, None, 1)
    assert regex("(ba)*", "ab").to_dfa().shortest_word() == ["b", "a"]


def test_table():
    assert regex("a+", "a ").to_dfa().table().splitlines() == [
        'state  a  " "',
        " -> 0  1    2",
        "  * 1  1    2",
        "    2  2    2",
    ]


AWKWARD = ['"', "\\N", "<b>&amp;"]


def test_tokens_stay_text_in_html():
    page = regex(".", AWKWARD).to_dfa()._repr_html_()
    assert [cell.text for cell in ElementTree.fromstring(page).iter("th")] == ["state", *AWKWARD]


def test_tokens_stay_text_in_graphviz():
    require_program("dot")
    drawing = subprocess.check_output(["dot", "-Tsvg"], input=regex(".*", AWKWARD).to_dfa().to_dot(), text=True)
    assert ", ".join(AWKWARD) in ElementTree.fromstring(drawing).itertext()


def test_tokens_are_escaped_in_dot():
    assert r'0 -> 1 [label="\", \\N, <b>&amp;amp;"];' in regex(".*", AWKWARD).to_dfa().to_dot()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"initial_state": None}, "no `initial_state`"),
        ({"initial_state": 7}, "no state `7`"),
        ({"final_states": 1}, "must be a list"),
        ({"transitions": [1]}, "must map each state"),
        ({"transitions": {0: {"2": 0}}}, "not in `input_symbols`"),
        ({"transitions": {0: {"1": {"Z": [0, "AZ"]}}}}, "a pushdown automaton"),
        ({"states": [0, 1], "transitions": {0: {"1": 5}}}, "no state `5`"),
    ],
)
def test_bad_automata(change, cause):
    with pytest.raises(RaspError, match=cause):
        automaton(by_rule(lambda *_: 1, bool, 2) | change)


@pytest.mark.parametrize("text", ["{", "[]", b"\xff", "[" * 100_000], ids=len)
def test_bad_json(text):
    with pytest.raises(RaspError, match="automaton"):
        automaton(text)
