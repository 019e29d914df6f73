"""Models whose heads attend evenly: what is read off them, up to which length, and what `verify` makes of it."""

import numpy as np
import pytest

import rasp
from rasp.shell.cli import main
from tests.decompiler.checks import assert_agrees, textbook
from tests.decompiler.long_run import edited_verdict
from tests.proofs.test_compiled_weights import EXAMPLES


def example(name):
    return rasp.load(EXAMPLES / f"{name}.rasp")


def program(text):
    return rasp.parse(
        f'@alphabet "a", "b"\na(i) := count [j <= i] Q_a(j)\nb(i) := count [j <= i] Q_b(j)\ny(i) := {text}'
    )


@pytest.mark.parametrize(("attention", "dtype"), [("hard", "float64"), ("softmax", "float32")])
@pytest.mark.parametrize("name", ["majority", "dyck1", "anbncn"])
def test_the_counting_examples_are_proved_up_to_their_max_len(name, attention, dtype):
    model = example(name).compile(attention, dtype=dtype)
    result = rasp.verify(example(name), model)
    assert result.proved and result.max_len == model.max_len
    assert f"up to the model's max_len of {model.max_len:,}" in str(result)


@pytest.mark.parametrize(
    "text",
    [
        "a(i)",
        "(a(i) if Q_a(i) else i - a(i)) > 3",
        '"many" if a(i) > 2 * b(i) else "few"',
        "count [j <= i, i - j <= 2] Q_a(j) == 2",
        "count [j < i - 2] Q_a(j) > b(i)",
    ],
)
def test_counts_as_numbers(text):
    model = program(text).compile("softmax", dtype="float32")
    back = rasp.decompile(model)
    assert (back.info.dialect, back._built.max_len) == ("crasp", model.max_len)
    assert_agrees(back, model, np.random.default_rng(0))
    assert rasp.verify(program(text), model).proved


def test_a_model_that_is_finite_state_in_disguise_is_proved_only_as_far_as_it_was_read():
    model = program("a(i) >= 2").compile(max_len=500)
    assert rasp.verify(model, rasp.regex("b*ab*a.*", "ab")).max_len == 500


def test_every_verdict_on_one_edited_weight_agrees_with_brute_force():
    assert set(map(edited_verdict, range(4))) >= {"proved", "different"}


def with_slope(slope, max_len):
    """Dyck-1, where a share must reach 1 / slope to count in full."""
    model = example("dyck1").compile(max_len=max_len)
    weights = model.tensors["layers.0.ffn.W_in"].copy()
    steep = weights > 1
    weights[steep] = slope
    return model.with_tensors({"layers.0.ffn.W_in": weights})


def test_the_length_follows_from_the_slope():
    model = with_slope(512, 100_000)
    assert rasp.decompile(model)._built.max_len == 510
    balanced = "()" * 520
    assert textbook(model, balanced) != example("dyck1").run(balanced).tolist()
    assert not rasp.verify(example("dyck1"), model, search_length=8).proved
    assert rasp.verify(example("dyck1"), model.with_tensors({}, max_len=510)).proved
    with pytest.raises(rasp.RaspError, match="longer words than the 510"):
        rasp.classify(model)


def test_the_length_follows_from_the_dtype():
    model = example("majority").compile(dtype="float32").with_tensors({}, max_len=None)
    assert rasp.decompile(model)._built.max_len == 8_300_000  # sums of ±2, and a 1, are exact below 2^24
    result = rasp.verify(example("majority"), model, search_length=4)
    assert not result.proved and "no max_len" in result.reason
    assert rasp.verify(example("majority").compile(max_len=1000), model).max_len == 1000


def test_a_difference_on_long_words_only_is_found():
    model = program("a(i) - b(i) != 40").compile()
    assert rasp.verify(program("True"), model).counterexample == ["a"] * 40


def shares(values, readout, bias, mask="j<=i"):
    """Written by hand, with no start token: the means of two values for `a` and `b`, read out by their sign."""
    header = {
        "format": 1,
        "alphabet": ["a", "b"],
        "bos": False,
        "max_len": 10_000,
        "positions": [],
        "layers": [[{"mask": mask, "weighting": "softmax"}]],
        "readouts": {"output": {"kind": "boolean"}},
    }
    head = {"Q": np.zeros((4, 1)), "K": np.zeros((4, 1)), "V": [*values, [0, 0], [0, 0]], "O": np.eye(4)[2:]}
    tensors = {"embed.W_E": np.eye(4)[:2], "readouts.output.W": np.c_[[0, 0, *readout]], "readouts.output.b": [bias]}
    tensors |= {f"layers.0.heads.0.W_{part}": tensor for part, tensor in head.items()}
    return rasp.Model.from_tensors(header, {name: np.array(tensor, "float32") for name, tensor in tensors.items()})


@pytest.mark.parametrize(
    ("model", "meaning"),
    [
        (shares(np.eye(2), [1, -1], 0), "a(i) >= b(i)"),
        (shares(np.eye(2), [1, 0], -0.25), "3 * a(i) >= b(i)"),
        (shares([[3, 0], [-1, 0]], [0.7, 0], 0), "3 * a(i) >= b(i)"),
        (shares(np.eye(2), [1, 0], -0.5, "j<i"), "i > 0 and 2 * count [j < i] Q_a(j) >= i"),
    ],
)
def test_a_tie_is_followed_where_the_floats_tie_too(model, meaning):
    assert rasp.verify(program(meaning), model).proved
    assert_agrees(rasp.decompile(model), model, np.random.default_rng(0))


def test_a_head_that_sees_the_whole_word_gives_a_program_outside_crasp():
    model = shares(np.eye(2), [1, -1], 0, "none")
    assert rasp.decompile(model).info.dialect == "rasp"
    assert_agrees(rasp.decompile(model), model, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (shares(np.eye(2), [5, -3], 0), "how its sums are rounded"),  # 5/8 * 3 against 3/8 * 5, and so on
        (shares(np.eye(2), [3, 0], -1), "how its sums are rounded"),  # a third is no float
        (shares([[0.1, 0], [-0.1, 0]], [1, 0], 0), "sum in an averaging head"),
    ],
)
def test_a_tie_that_rounding_could_break_is_refused(model, reason):
    with pytest.raises(rasp.RaspError, match=reason):
        rasp.decompile(model)
    assert not rasp.verify(model, model, search_length=3).proved


def test_a_softmax_whose_gap_is_too_small_is_not_taken_for_hard():
    model = example("dyck1").compile("softmax", 1000)
    name = "layers.1.heads.0.W_Q"
    with pytest.raises(rasp.RaspError, match="not its best"):
        rasp.decompile(model.with_tensors({name: model.tensors[name] / 8}))


def test_a_count_is_looked_up_only_as_far_as_the_scores_stay_apart():
    model = program("a(i)").compile(dtype="float32").with_tensors({}, max_len=None)
    assert rasp.decompile(model)._built.max_len == 1600
    assert textbook(model, "a" * 1600) == list(range(1, 1601))


def test_compile_verify_states_the_length(tmp_path, capsys):
    path = str(tmp_path / "m.safetensors")
    assert main(["compile", str(EXAMPLES / "anbncn.rasp"), "-o", path, "--attention", "softmax", "--verify"]) == 0
    assert f"proved equal at every length up to the model's max_len of {rasp.load_model(path).max_len:,}" in "".join(
        capsys.readouterr()
    )
