"""The examples as models, words to try them on, and the comparison with the numpy back end."""

import functools
from pathlib import Path

import numpy as np
import pytest

import rasp
from rasp.model import Model
from rasp.transformer.weights import Weights

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(path.relative_to(ROOT / "examples").as_posix() for path in (ROOT / "examples").rglob("*.rasp"))
EXAMPLES = [name for name in EXAMPLES if not name.startswith("raspl/")]  # deep, and tried in their own test
TURING = ROOT / "tests" / "cases" / "turing.rasp"
ODD_TEXT = [
    ["<", "s", ">", "p", "a", "d"],
    [" ", "\n", "\t", "a", "é", "😀", "\u0301", "\\", "'", "."],
    ["<s>", "<pad>", "<unknown>", "<true>", "[UNK]", "<|endoftext|>", "$A", "##a", "a", "aa", ".", "n't", "Ġ", "▁x"],
    [0, 1, 10, -1, 2.5],
]
_CLASSIC = {"addition": "0159+", "dyck_k": "()[]{}"}  # These files declare no alphabet.

_IN_FLOAT32 = ["dyck2.rasp", "recall.rasp", "sort.rasp", "classic/addition.rasp", "decoders/palindrome.rasp"]
VARIANTS = [(name, "float64") for name in EXAMPLES] + [(name, "float32") for name in _IN_FLOAT32]
LONG = 200  # past the length where the numpy back end turns to its fast paths

every_example = pytest.mark.parametrize(("name", "dtype"), VARIANTS)
both_attentions = pytest.mark.parametrize("attention", ["hard", "softmax"])


@functools.cache
def example(name, attention="hard", dtype="float64"):
    program = rasp.load(ROOT / "examples" / name)
    options = {"alphabet": _CLASSIC.get(Path(name).stem, "abcd"), "max_len": 16} if "classic" in name else {}
    return program.compile(attention=attention, dtype=dtype, **options)


def echo(alphabet):
    """Gives each token back, and so generates the last one for ever."""
    size = len(alphabet)
    labelled = {"kind": "symbol", "labels": alphabet}
    header = {"alphabet": alphabet, "bos": True, "positions": [], "layers": []}
    tensors = {"embed.W_E": np.eye(size + 1, size)}
    for name in ("output", "next"):
        tensors |= {f"readouts.{name}.W": np.eye(size), f"readouts.{name}.b": np.zeros(size)}
    return Model(Weights(header | {"readouts": {"output": labelled, "next": labelled}}, tensors))


def words(model, longest):
    """Short words of mixed lengths, and long ones: random, lopsided, and nested, which keeps recognisers undecided."""
    rng, alphabet = np.random.default_rng(0), model.alphabet
    longest = min(longest, model.max_len or longest)

    def drawn(length, odds=None):
        return [alphabet[code] for code in rng.choice(len(alphabet), min(length, longest), p=odds)]

    short = [drawn(length) for length in [*range(1, 9), *rng.integers(1, 40, 12)]]
    runs = [token for token in alphabet for _ in range(max(1, longest // len(alphabet)))]
    pairs = list(alphabet[:2]) * longest
    return short, [drawn(longest, rng.dirichlet(np.ones(len(alphabet)))), runs[:longest], pairs[:longest]]


def text(model, word):
    return ("" if all(len(str(token)) == 1 for token in model.alphabet) else " ").join(map(str, word))


def assert_same(model, batch, rows, output=None):
    """`rows` may be padded on the right."""
    assert len(rows) == len(batch)
    for word, row, expected in zip(batch, rows, model.run_batch(batch, output)):
        found = np.asarray(row[: len(word)])
        if expected.dtype.kind == "f":
            tolerance = 1e-9 if expected.dtype == np.float64 else 1e-4
            np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * max(1, np.abs(expected).max()))
        else:
            assert found.tolist() == expected.tolist(), word


def readouts(model):
    return list(model._weights.readouts)
