"""Proofs about what the compiler really writes."""

import random
from pathlib import Path

import numpy as np
import pytest

import rasp
from tests.support import plain_forward
from tests.support.languages import words_up_to
from tests.support.random_programs import random_program

EXAMPLES = Path(__file__).parents[2] / "examples"
BRASP = [path for path in sorted(EXAMPLES.rglob("*.rasp")) if "@dialect brasp" in path.read_text("utf-8")]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("path", BRASP, ids=lambda path: path.stem)
def test_the_saved_weights_of_every_brasp_example_are_proved(path, dtype, tmp_path):
    program = rasp.load(path)
    program.compile(dtype=dtype).save(tmp_path / "model.safetensors")
    result = rasp.verify(program, rasp.load_model(tmp_path / "model.safetensors"))
    assert str(result) == "proved equal at every length (compared every position)\nthe empty word is left out"


def test_no_brasp_example_is_left_out():
    assert [path for path in sorted(EXAMPLES.rglob("*.rasp")) if rasp.load(path).info.dialect == "brasp"] == BRASP


def test_the_weights_of_random_programs_are_proved():
    for seed in range(30):
        source = random_program(random.Random(seed), "brasp")
        program = rasp.parse(source)
        assert rasp.verify(program, program.compile()).proved, source


@pytest.mark.parametrize("name", ["dyck_depth2", "languages/tomita3", "languages/tomita4"])
def test_every_verdict_on_one_altered_weight_agrees_with_brute_force(name):
    program, rng = rasp.load(EXAMPLES / f"{name}.rasp"), np.random.default_rng(0)
    model, words = program.compile(), words_up_to(program.alphabet, 7)
    expected = program.run_batch(words)
    outcomes = set()
    for change in [1, -1, 0.5, -3, 0.3] * 5:
        tensor_name = rng.choice(sorted(model.tensors))
        tensor = model.tensors[tensor_name].copy()
        tensor.flat[rng.integers(tensor.size)] += change
        altered = model.with_tensors({tensor_name: tensor})
        result = rasp.verify(program, altered, search_length=8)
        assert result.searched is None or change == 0.3  # the other changes keep every sum exact
        wrong = [word for word, ours, theirs in zip(words, expected, altered.run_batch(words)) if any(ours != theirs)]
        if wrong:
            assert len(result.counterexample) == len(wrong[0])
        if not result.equal:
            textbook = plain_forward.run((altered._weights.header, altered.tensors), result.counterexample)
            assert textbook != program.run(result.counterexample).tolist()
        outcomes.add(result.proved)
    assert outcomes == {True, False}


def test_softmax_weights_are_proved_only_up_to_their_max_len():
    program = rasp.load(EXAMPLES / "dyck_depth2.rasp")
    result = rasp.verify(program, program.compile(attention="softmax", max_len=1000))
    assert (result.proved, result.max_len) == (True, 1000)
