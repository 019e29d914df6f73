"""Compiled examples in the back end: fast paths, edited weights, and fixed point."""

import numpy as np
import pytest

from benchmarks.workloads import example, word_for
from rasp.transformer.fast import attention
from tests.transformer.models import textbook

NAMES = ["dyck1", "dyck_depth2", "recall", "histogram", "reverse", "sort", "dyck2"]


@pytest.mark.parametrize("kind", ["hard", "softmax"])
@pytest.mark.parametrize("name", NAMES)
def test_no_head_needs_the_table_of_scores(name, kind, monkeypatch):
    program, word = example(name), word_for(name, 4000)
    model = program.compile(kind, len(word))  # Compiling runs the model too, on short words.
    left, by_table = [], attention.by_table
    monkeypatch.setattr(attention, "by_table", lambda task, rows: left.append(len(rows)) or by_table(task, rows))
    assert model.run(word).tolist() == program.run(word).tolist()
    assert max(left) <= 100


@pytest.mark.parametrize("name", NAMES)
def test_an_edited_head_gives_what_the_textbook_pass_gives(name):
    rng, word = np.random.default_rng(0), word_for(name, 130) * 2
    model = example(name).compile(max_len=len(word))
    changed = 0
    for tensor in [tensor for tensor in model.tensors if tensor.endswith(("W_Q", "W_K"))]:
        weights = model.tensors[tensor].copy()
        weights.flat[rng.choice(np.flatnonzero(weights) if weights.any() else weights.size)] += rng.choice([-2, 1, 4])
        edited = model.with_tensors({tensor: weights * rng.choice([-1, 1])})
        outputs = edited.run(word).tolist()
        assert outputs == textbook(edited, word), tensor
        changed += outputs != model.run(word).tolist()
    assert changed


def test_hard_brasp_weights_need_no_more_bits_on_a_longer_word():
    program = example("dyck_depth2")
    for word in ("(()())", "(()())" * 1000):
        assert program.compile().run(word, precision=2).tolist() == program.run(word).tolist()


def test_majority_needs_a_bit_for_each_doubling_of_the_length():
    model = example("majority").compile()

    def least_bits(length):
        words = ["1" * (length // 2 + lead) + "0" * (length // 2) for lead in (0, 1)]
        return next(bits for bits in range(30) if model.accepts_batch(words, precision=bits).tolist() == [False, True])

    assert np.diff([least_bits(length) for length in (16, 64, 256, 1024)]).tolist() == [2, 2, 2]
