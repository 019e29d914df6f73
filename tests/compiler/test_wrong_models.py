"""Programs aimed at places where types, signs of zero or rounding could be lost."""

import warnings

import numpy as np
import pytest

import rasp
from rasp.compiler.gadgets import neurons
from rasp.compiler.lower import readouts
from rasp.compiler.safety_net import WrongModel
from tests.support.cases import cases

COUNT = '@alphabet "a", "b"\nc(i) := count [j <= i] Q_a(j)\n'


def generated(runner, word, steps):
    try:
        return runner.generate(word, steps)
    except rasp.OutOfSteps as stopped:
        return stopped.tokens


@pytest.mark.parametrize("attention", ["hard", "softmax"])
@pytest.mark.parametrize("case", cases("wrong_models"))
def test_the_model_is_right_or_refused(case, attention):
    program, word = rasp.parse(case["source"]), case["word"]
    try:
        model = program.compile(attention, **case["options"])
    except rasp.RaspError as refusal:
        assert case.get("may_refuse") and refusal.line and not isinstance(refusal, WrongModel)
        return
    if "steps" in case:
        assert generated(model, word, case["steps"]) == generated(program, word, case["steps"])
    else:
        wanted = program.run(word).tolist()
        assert model.run(word).tolist() == (wanted if isinstance(wanted[0], str) else pytest.approx(wanted, rel=1e-4))


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("(c(i) / 1 + 2^53) % 2", [0, 0, 0, 0]),
        ("((1 if c(i) > 1 else 1.0) + 2^53) % 2", [0, 1, 1, 1]),
        ('"%s" % (1 if c(i) > 1 else 1.0)', ["1.0", "1", "1", "1"]),
        ('"%s" % (max [j <= i] (1 if Q_a(j) else 1.0) : 0)', ["1", "1", "1.0", "1"]),
        ('"%s" % (c(i) / 1)', ["1.0", "2.0", "2.0", "3.0"]),
        ('"%.1f" % ((c(i) - 2) / (i + 1))', ["-1.0", "0.0", "0.0", "0.2"]),
        ('"%s" % ((c(i) - 2) * 0.0 + 0.0)', ["0.0"] * 4),
    ],
)
def test_a_value_keeps_its_type(definition, expected):
    assert rasp.parse(f"{COUNT}y(i) := {definition}").compile(max_len=8).run("aaba").tolist() == expected


def test_a_real_that_is_zero_on_every_sample_is_exact():
    program = rasp.parse(f"{COUNT}y(i) := 1e-12 * (c(i) - 400) if c(i) == 401 else 0.0")
    assert program.compile(max_len=401, dtype="float32").run("a" * 401)[-2:].tolist() == [0, 1e-12]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("symbols", [2, 3, 300])
def test_sampling_gives_the_right_token(symbols, dtype):
    alphabet = ", ".join(map(str, range(symbols)))
    program = rasp.parse(f"@alphabet {alphabet}\nx = tokens_int\ny(i) := (x(i) + 1) % {symbols}\n@next y")
    model = program.compile(dtype=dtype)
    word = [0, 1, symbols - 1]
    logits = model.forward(word).residual[-1] @ model.tensors["readouts.next.W"] + model.tensors["readouts.next.b"]
    shares = np.exp((logits - logits.max(1, keepdims=True)).astype(float))
    assert (np.sort(shares)[:, :-1].sum(1) < 1e-9).all()
    assert model.max_len is None


def test_the_net_catches_a_step_that_is_off_by_one(monkeypatch):
    monkeypatch.setattr(neurons, "ramp", lambda form, height=1: [(form, height), (form - 1, -height)])
    with pytest.raises(WrongModel, match="gives False for `y` where the program gives True") as caught:
        rasp.parse(f"{COUNT}y(i) := c(i) * c(i) >= i + 3").compile(max_len=16)
    assert caught.value.line == 3


def test_the_net_catches_a_slope_that_fails_only_on_long_words(monkeypatch):
    monkeypatch.setattr(neurons, "power_of_two", lambda least: 128)
    with pytest.raises(WrongModel, match=r"position \d\d\d "):
        rasp.parse(f"{COUNT}y(i) := 3 if c(i) > i else 7").compile()


def test_the_net_catches_a_wrong_next_token(monkeypatch):
    right = readouts.next_token
    monkeypatch.setattr(readouts, "next_token", lambda lowering, node, _: right(lowering, node, {"a": "b", "b": "a"}))
    with pytest.raises(WrongModel, match="for `after`"):
        rasp.parse(f'{COUNT}after(i) := "a" if c(i) > 2 else "b"\ny(i) := c(i) > 1\n@next after').compile()


@pytest.mark.parametrize("style", ["minimal", "realistic"])
def test_a_program_that_always_fails_compiles_with_a_warning(style):
    source = "@alphabet 0, 1, 2\nprev(i) := rightmost [j < i] tokens(j) : 0\ny(i) := (prev(i) + tokens(i)) % 3"
    with pytest.warns(UserWarning, match=r"(?s)fails on every word.*mixes strings.*`tokens_int`") as caught:
        rasp.parse(source).compile(max_len=8, style=style)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        rasp.parse(source.replace("tokens", "tokens_int")).compile(max_len=8, style=style)
