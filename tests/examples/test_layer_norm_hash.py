import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

example = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "examples/layer_norm_hash.py"))


def test_the_model_is_a_queue_on_every_short_word():
    words = [word for word in itertools.product("ab?", repeat=7) if all(2 * word[:n].count("?") <= n for n in range(8))]
    for word, outputs in zip(words, example.queue().run_batch(words), strict=True):
        answers = [output for token, output in zip(word, outputs) if token == "?"]
        assert answers == [token for token in word if token != "?"][: len(answers)]
    assert len(words) > 1000


def test_float32_and_an_epsilon_each_fail_where_float64_does_not():
    assert 30 < example.first_failure(example.queue("float32"), 256) < 200
    assert 10 < example.first_failure(example.queue("float64", 1e-5), 256) < 200
    assert example.first_failure(example.queue("float64"), 256) is None
