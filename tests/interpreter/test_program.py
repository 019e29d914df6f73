"""The public face of a program."""

import multiprocessing
import pickle
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rasp
from rasp.interpreter import Interpreter, interpreter

EXAMPLES = Path(__file__).parents[2] / "examples"
COUNTDOWN = """
@alphabet 0, 1, 2, 3
@next below
@output done
below(i) := max(tokens_int(i) - 1, 0)
done(i) := tokens_int(i) == 0
"""


@pytest.fixture(scope="module")
def dyck():
    return rasp.load(EXAMPLES / "dyck1.rasp")


def test_outputs_verdicts_and_traces(dyck):
    assert dyck.run("())(").tolist() == [False, True, False, False]
    assert dyck.run("())(", output="depth").tolist() == [1, 0, -1, 0]
    assert dyck.accepts("(())") is True and dyck.accepts(")(") is False
    assert {name: values.tolist() for name, values in dyck.trace("()").items()} == {
        "tokens": ["(", ")"],
        "depth": [1, 0],
        "dyck": [False, True],
    }


@pytest.mark.parametrize("length", [3, 300])
def test_a_result_is_a_full_array_of_a_usual_type_that_the_caller_owns(length):
    program = rasp.parse('n = length; p = indices; a = tokens == "a"; t = tokens; half = indices / 2;')
    for name, dtype in {"n": np.int64, "p": np.int64, "a": bool, "t": "<U1", "half": np.float64}.items():
        values = program.run("a" * length, output=name)
        assert (values.shape, values.dtype) == ((length,), dtype)
        expected = values.tolist()
        values[:] = 0
        assert program.run("a" * length, output=name).tolist() == expected


def test_a_batch_is_run_in_a_few_groups(dyck, monkeypatch):
    groups, evaluate = [], Interpreter._evaluate
    monkeypatch.setattr(interpreter, "_BATCH_TOKENS", 1000)
    monkeypatch.setattr(Interpreter, "_evaluate", lambda *args: groups.append(args) or evaluate(*args))
    rng = random.Random(0)
    words = ["".join(rng.choices("()", k=rng.choice([1, 2, 4, 9]))) for _ in range(1000)] + ["()" * 900, "()"]
    verdicts = dyck.accepts_batch(words)
    assert len(groups) < 10
    assert verdicts.tolist() == [dyck.accepts(word) for word in words]
    assert dyck.run_batch([]) == [] and dyck.accepts_batch([]).tolist() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda dyck: dyck.run("()", output="dept"), "did you mean `depth`"),
        (lambda dyck: dyck.run("()", output=1), "the name of a sequence"),
        (lambda dyck: dyck.accepts("()", output="depth"), "not Boolean"),
        (lambda dyck: dyck.run_batch("()"), "a list of words"),
        (lambda dyck: dyck.generate("()"), "not a decoder"),
        (lambda _: rasp.parse(Path("dyck1.rasp")), "`load` takes a path"),
        (lambda _: rasp.load(None), "takes a path"),
        (lambda _: rasp.parse(COUNTDOWN).generate("3", steps=-1), "0 or more"),
    ],
)
def test_faults_are_named(dyck, call, message):
    with pytest.raises(rasp.RaspError, match=message):
        call(dyck)


@pytest.mark.parametrize("length", [3, 300])
def test_a_fault_while_running_has_its_line_and_position(length):
    program = rasp.parse('share(i) := 1 // indicator(tokens(i) == "a")\nx(i) := sum [j <= i] (share(j) - i)')
    with pytest.raises(rasp.RaspError, match=f"division by zero, at position {length}") as caught:
        program.run("a" * length + "ba")
    assert caught.value.line == 1


def test_generation_ends_at_a_halt_token_or_after_its_steps():
    endless, halting = rasp.parse(COUNTDOWN), rasp.parse(f"{COUNTDOWN}@halt 0")
    assert endless.generate("13", steps="n^2") == [2, 1, 0, 0]
    assert len(endless.generate("133", steps="n * log(n)")) == 5
    assert halting.generate("3") == [2, 1, 0]
    assert halting.accepts("3") and halting.run("3").tolist() == [False]
    with pytest.raises(rasp.OutOfSteps) as caught:
        halting.accepts_batch(["1", "3"], steps=2)
    assert pickle.loads(pickle.dumps(caught.value)).tokens == [2, 1]


def test_generation_never_runs_the_word_again(monkeypatch):
    monkeypatch.delattr(Interpreter, "_evaluate")
    assert len(rasp.load(EXAMPLES / "decoders/busy_beaver4.rasp").generate("^")) == 107


def test_a_deep_program_can_be_pickled():
    program = rasp.parse("x = indices;\nfor k in range(3000) { x = (x + k) % 7; }")
    assert pickle.loads(pickle.dumps(program)).run("abc").tolist() == [(i + sum(range(3000))) % 7 for i in range(3)]


def test_programs_models_and_errors_cross_to_another_process(dyck):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for runner in (dyck, dyck.compile()):
            assert list(pool.map(runner.accepts, ["()", ")("])) == [True, False]
        error = pool.submit(rasp.parse, "\nx = nothing;").exception()
    assert isinstance(error, rasp.RaspError) and (error.line, error.column) == (2, 5)


def test_threads_can_share_a_program():
    program, rng = rasp.load(EXAMPLES / "classic/sort.rasp"), random.Random(0)
    words = ["".join(rng.choices("abcde", k=rng.choice([5, 400]))) for _ in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert [values.tolist() for values in pool.map(program.run, words)] == list(map(sorted, words))
