import json
import random

import pytest

import rasp
from tests.stdlib.simulators import run_automaton, run_counters, run_turing

STEPS = 40
BACK_ENDS = ["interpreter", "hard", "softmax"]


def decoder(function, *arguments, back_end="interpreter"):
    program = rasp.parse(f"""
        load "machines"
        machine = {function}({", ".join(map(json.dumps, arguments))})
        step, accept = machine["next"], machine["accept"]
        @alphabet machine["alphabet"]; @halt machine["halt"]; @next step; @output accept
    """)
    return program if back_end == "interpreter" else program.compile(attention=back_end)


def outcome(machine, prompt):
    try:
        tokens = machine.generate(prompt, steps=STEPS)
    except rasp.OutOfSteps as stop:
        return stop.tokens, None
    return tokens, machine.run(prompt + tokens)[-1]


@pytest.mark.parametrize("back_end", BACK_ENDS)
@pytest.mark.parametrize("seed", range(5))
def test_random_automata(seed, back_end):
    rng = random.Random(seed)
    states, symbols = [str(state) for state in range(rng.randint(2, 5))], "012"[: rng.randint(1, 3)]
    table = {state: {symbol: rng.choice(states) for symbol in symbols} for state in states}
    if seed % 2:
        del table[states[-1]][symbols[-1]]
    arguments = (table, rng.choice(states), rng.sample(states, len(states) // 2))
    machine = decoder("automaton", *arguments, back_end=back_end)
    for length in (1, 2, 3, 8, 13):
        word = rng.choices(symbols, k=length)
        expected = run_automaton(*arguments, word)
        assert outcome(machine, word) == (expected, expected[-1] == "accept")


@pytest.mark.parametrize("back_end", BACK_ENDS)
@pytest.mark.parametrize("seed", range(5))
def test_random_turing_machines(seed, back_end):
    rng = random.Random(seed)
    states, symbols = ["p", "q", "r2", "s3"][: rng.randint(2, 4)], "_ab"
    targets = [*states * 5, "yes", "no"]
    table = {
        state: {symbol: [rng.choice(symbols), rng.choice("LLRRS"), rng.choice(targets)] for symbol in symbols}
        for state in states
    }
    if seed % 2:
        del table["q"]["b"]
    arguments = (table, "p", "_", ["yes"])
    machine = decoder("turing_machine", *arguments, back_end=back_end)
    for marker, length in [(["^"], 0), (["^"], 4), ([], 1), ([], 7)]:
        word = rng.choices("ab", k=length)
        assert outcome(machine, marker + word) == run_turing(*arguments, word, STEPS)


@pytest.mark.parametrize("back_end", BACK_ENDS)
@pytest.mark.parametrize("seed", range(5))
def test_random_counter_machines(seed, back_end):
    rng = random.Random(seed)
    states = list("pqrst")
    targets = [*states * 2, "yes", "no"]
    table = {
        state: ["dec", counter, rng.choice(states), rng.choice(targets)]
        if rng.random() < 0.7
        else ["inc", counter, rng.choice(targets)]
        for state, counter in zip(states, "abcab")
    }
    machine = decoder("counter_machine", table, "p", ["yes"], back_end=back_end)
    for length in (0, 2, 5, 9):
        word = ["^", *rng.choices("abc", k=length)]
        assert outcome(machine, word) == run_counters(table, "p", ["yes"], word, STEPS)


def test_a_counter_machine_stays_inside_crasp():
    program = rasp.parse("""
        @dialect crasp
        load "machines"
        step = counter_machine({1: ["dec", "x", 2, 3], 2: ["inc", "y", 1]}, 1, [3])["next"]
    """)
    assert (program.info.dialect, program.info.options, program.info.depth) == ("crasp", frozenset(), 1)


def test_the_text_form_takes_more_symbols_and_an_undefined_step():
    # The two-state, three-symbol busy beaver takes 38 steps.
    tokens, verdict = outcome(decoder("turing_machine_from_text", "1RB2LB---_2LA2RB1LB"), ["^"])
    assert (len(tokens), tokens[-1], verdict) == (38, "1RZ", True)


def test_symbols_may_be_numbers_or_long():
    table = {"go": {"one": [10, "R", "go"], "blank": ["one", "L", 7]}}
    machine = decoder("turing_machine", table, "go", "blank", [7])
    assert outcome(machine, ["one", "one"]) == (["10:R:go", "10:R:go", "one:L:7"], True)


@pytest.mark.parametrize(
    "function, arguments, cause",
    [
        ("automaton", [{"p": {}}, "p", []], "no transition"),
        ("automaton", [{"p": {"accept": "p"}}, "p", []], "cannot be accept"),
        ("turing_machine", [{"p": {"a": "aXp"}}, "p", "_", []], "a move .* not a X p"),
        ("turing_machine", [{"p": {"a": ["a", "R"]}}, "p", "_", []], "a move .* not a R"),
        ("turing_machine", [{"p": {"a": "aRp"}}, "q", "_", []], "start state q has no rules"),
        ("turing_machine_from_text", ["1RB1L"], "same number of actions"),
        ("turing_machine_from_text", ["1RB1LB_1LA"], "same number of actions"),
        ("turing_machine_from_text", [""], "same number of actions"),
        ("counter_machine", [{"p": ["add", "a", "q"]}, "p", []], "not add a q"),
        ("counter_machine", [{"p": ["dec", "a", "q"]}, "p", []], "not dec a q"),
        ("counter_machine", [{"p": ["inc", "a", "q"]}, "q", []], "start state q has no rule"),
    ],
)
def test_a_bad_table_is_refused_at_the_call(function, arguments, cause):
    with pytest.raises(rasp.RaspError, match=cause) as caught:
        decoder(function, *arguments)
    assert caught.value.line == 3
