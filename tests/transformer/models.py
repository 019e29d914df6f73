"""Models built by hand, and the textbook's answers for them."""

from pathlib import Path

import numpy as np

import rasp
from rasp.model import Model
from rasp.transformer.header import MASKS, WEIGHTINGS
from rasp.transformer.weights import Weights
from tests.support import plain_forward

PAST = ("j<i", "j<=i")


def random_model(seed, masks=MASKS, weightings=WEIGHTINGS, kind="real", dtype="float64", layers=2):
    """Small integer weights make ties everywhere. Only the last layer divides, so that the ties stay exact."""
    rng = np.random.default_rng(seed)
    width, bos = 5, bool(rng.integers(2))
    positions = [{"power": 1}, {"mod": 3, "rest": 1}][: rng.integers(3)]
    shapes = {"embed.W_E": (3 + bos, width)}
    if positions:
        shapes["embed.W_pos"] = (len(positions), width)
    if rng.integers(2):
        shapes["embed.table"] = (1001, width)
    heads = []
    for layer in range(layers):
        allowed = weightings if layer == layers - 1 else WEIGHTINGS[:2]
        heads.append([{"mask": str(rng.choice(masks)), "weighting": str(rng.choice(allowed))} for _ in range(2)])
        for head in range(2):
            k, v = rng.integers(1, 4, 2)
            sizes = {"Q": (width, k), "K": (width, k), "V": (width, v), "O": (v, width)}
            shapes |= {f"layers.{layer}.heads.{head}.W_{part}": size for part, size in sizes.items()}
        if rng.integers(4):
            sizes = {"W_in": (width, 4), "b_in": (4,), "W_out": (4, width), "b_out": (width,)}
            shapes |= {f"layers.{layer}.ffn.{part}": size for part, size in sizes.items()}
    tensors = {name: rng.integers(-1, 2, shape) for name, shape in shapes.items()}
    readouts = {"output": {"kind": kind}}
    if kind == "symbol":
        readouts["output"]["labels"] = ["x", 2, 0.5]
    if set(masks) <= set(PAST):
        readouts["next"] = {"kind": "symbol", "labels": ["c", "a", "b"]}
    for name, how in readouts.items():
        columns = len(how.get("labels", "."))
        tensors |= {
            f"readouts.{name}.W": rng.normal(size=(width, columns)),
            f"readouts.{name}.b": rng.normal(size=columns),
        }
    header = {"alphabet": list("abc"), "bos": bos, "positions": positions, "layers": heads, "readouts": readouts}
    return Model(Weights(header, {name: tensor.astype(dtype) for name, tensor in tensors.items()}))


def normed_parts(seed, masks=MASKS, weightings=("softmax",), kind="real", dtype="float64", standard=True, eps=1e-5):
    """The header and tensors of a dense pre-norm model. Unless `standard`, some norms project or are missing."""
    rng = np.random.default_rng(seed)
    width, bos, tensors = int(rng.choice([7, 12])), bool(seed % 2), {}

    def add(name, *shape):
        tensors[name] = (rng.normal(size=shape) / shape[0] ** 0.5).astype(dtype)

    def add_norm(name, always=False):
        style = 0 if standard else rng.integers(2 if always else 3)
        size = 5 if style == 1 else width
        if style == 1:
            add(f"{name}.P", width, size)
        if style < 2:
            add(f"{name}.bias", size)
            tensors[f"{name}.gain"] = rng.uniform(0.5, 1.5, size).astype(dtype)
        return size

    add("embed.W_E", 3 + bos, width)
    add("embed.table", 251, width)
    layers = []
    for layer, heads in enumerate(rng.permutation([0, 1, 2])):
        layers.append(
            [{"mask": str(rng.choice(masks)), "weighting": str(rng.choice(weightings))} for _ in range(heads)]
        )
        inputs = add_norm(f"layers.{layer}.attention_norm", always=True) if heads else None
        for head in range(heads):
            k, v = rng.integers(2, 6, 2)
            for part, shape in {"Q": (inputs, k), "K": (inputs, k), "V": (inputs, v), "O": (v, width)}.items():
                add(f"layers.{layer}.heads.{head}.W_{part}", *shape)
        if heads != 1:
            inputs = add_norm(f"layers.{layer}.ffn_norm")
            for part, shape in {"W_in": (inputs, 9), "b_in": (9,), "W_out": (9, width), "b_out": (width,)}.items():
                add(f"layers.{layer}.ffn.{part}", *shape)
    readouts = {"output": {"kind": kind} | ({"labels": ["x", "y", "a"]} if kind == "symbol" else {})}
    if set(masks) <= set(PAST):
        readouts["next"] = {"kind": "symbol", "labels": ["c", "a", "b"]}
    inputs = add_norm("final_norm")
    for name, how in readouts.items():
        add(f"readouts.{name}.W", inputs, len(how.get("labels", ".")))
        add(f"readouts.{name}.b", len(how.get("labels", ".")))
    header = {"alphabet": list("abc"), "bos": bos, "positions": [], "layers": layers, "readouts": readouts}
    return header | {"format": 2, "norm_eps": eps}, tensors


def normed_model(*arguments, **options):
    return Model.from_tensors(*normed_parts(*arguments, **options))


def majority(**extra):
    """Are there at least as many a's as b's so far?"""
    header = {
        "alphabet": ["a", "b"],
        "bos": False,
        "positions": [],
        "layers": [[{"mask": "j<=i", "weighting": "average"}]],
        "readouts": {"output": {"kind": "boolean"}},
        "residual": ["vote", "lead"],
    }
    tensors = {
        "embed.W_E": [[1.0, 0], [-1, 0]],
        "layers.0.heads.0.W_Q": [[0.0], [0]],
        "layers.0.heads.0.W_K": [[0.0], [0]],
        "layers.0.heads.0.W_V": [[1.0], [0]],
        "layers.0.heads.0.W_O": [[0.0, 1]],
        "readouts.output.W": [[0.0], [1]],
        "readouts.output.b": [0.0],
    }
    return Model(Weights(header | extra, tensors))


def random_word(seed, length):
    return "".join(np.random.default_rng(seed).choice(list("abc"), length))


def textbook(model, word, readout="output"):
    return plain_forward.run((model._weights.header, model.tensors), word, readout)


def example(name):
    return rasp.load(Path(__file__).parents[2] / "examples" / f"{name}.rasp")
