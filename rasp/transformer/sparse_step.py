"""One position through a model with few weights that are not zero, as a Python function with a term for each.

For a single position a call to numpy costs as much as fifty multiplications in Python, and a compiled layer has about
that many in all. So the forward pass is written out once for the model. For a head and a neuron it reads:

    caches[0].add([2.0*x3, -x4], [x1])
    _, mass, total = caches[0].attend((x0, x2))
    t1 = total[0]/mass
    x5 = t1
    t1 = relu(x5-x1+0.5)
    x6 = 3.0*t1

The text is made of this file's own words, numbered variables and the `repr` of finite floats. Nothing else of a model
file reaches it. It uses only arithmetic, so it also runs on arrays that hold a prompt's positions, and rounds them in
the same way: equal tokens in the prompt and after it get equal keys. For a float32 model it runs on numpy's float32
scalars, which keep their type when they meet a Python float.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from rasp.transformer.weights import Array, FeedForward, Head, Weights

_WEIGHTS_PER_PART = 1000  # With more for each head or feed-forward block, numpy is faster.
_TERMS_PER_LINE = 64  # Python's compiler recurses on a long sum.

# The name of a variable, or None for a number that is always 0.
_Name = str | None


@dataclass(frozen=True)
class SparseStep:
    """`run(embedding, caches, relu)` gives the final stream and the logits of the next token.

    Heads of one layer that differ only in their queries and values share a cache, which holds their values side by
    side. `groups` lists the heads of each cache.
    """

    run: Callable[[Sequence[Any], Sequence[Any], Callable[[Any], Any]], tuple[Sequence[Any], Sequence[Any]]]
    groups: list[list[Head]]


_written: WeakKeyDictionary[Weights, SparseStep | None] = WeakKeyDictionary()


def sparse_step(weights: Weights) -> SparseStep | None:
    """None for a model that has norms, or so many weights that numpy is faster."""
    if weights not in _written:
        _written[weights] = _Writer(weights).step() if _suits(weights) else None
    return _written[weights]


def number_type(weights: Weights) -> Callable[[Any], Any]:
    """What a step computes with. Python's own floats are the fastest, and round as float64 does."""
    return float if weights.dtype == np.float64 else weights.dtype.type


def _suits(weights: Weights) -> bool:
    parts = len(weights.heads) + sum(layer.ffn is not None for layer in weights.layers) + 1
    tensors = [tensor for name, tensor in weights.tensors.items() if not name.startswith("embed.")]
    terms = int(sum(map(np.count_nonzero, tensors)))
    return not weights.norms and terms + weights.width <= _WEIGHTS_PER_PART * parts


class _Writer:
    def __init__(self, weights: Weights) -> None:
        self._weights, self._numbers = weights, count(1)
        self._groups: list[list[Head]] = []
        names = [f"x{dimension}" for dimension in range(weights.width)]
        self._lines = [f"[{', '.join(names)}] = embedding"]
        embedded = np.vstack([weights.W_E, weights.W_pos, *([] if weights.table is None else [weights.table])])
        self._stream: list[_Name] = [name if column.any() else None for name, column in zip(names, embedded.T)]

    def step(self) -> SparseStep:
        for layer in self._weights.layers:
            if layer.heads:
                self._heads(layer.heads)
            if layer.ffn:
                self._feed_forward(layer.ffn)
        readout = self._weights.readouts["next"]
        logits = _listed(self._product(self._stream, readout.W, readout.b))
        self._lines.append(f"return ({_listed(filter(None, self._stream))}), ({logits})")
        scope: dict[str, Any] = {"__builtins__": {}, "number": number_type(self._weights)}
        exec("\n    ".join(["def run(embedding, caches, relu):", *self._lines]), scope)
        return SparseStep(scope["run"], self._groups)

    def _heads(self, heads: Sequence[Head]) -> None:
        self._reuse_temporaries()
        groups: dict[object, list[Head]] = {}
        for head in heads:
            groups.setdefault((head.mask, head.weighting, head.W_K.tobytes()), []).append(head)
        mixes: dict[Head, list[_Name]] = {}
        for group in groups.values():
            cache = f"caches[{len(self._groups)}]"
            self._groups.append(group)
            values = [value for head in group for value in self._product(self._stream, head.W_V)]
            self._lines.append(
                f"{cache}.add([{_listed(self._product(self._stream, group[0].W_K))}], [{_listed(values)}])"
            )
            start = 0
            for head in group:
                query = _listed(self._product(self._stream, head.W_Q))
                self._lines.append(f"_, mass, total = {cache}.attend(({query}))")
                mixes[head] = [self._kept(f"total[{start + column}]/mass") for column in range(len(head.W_O))]
                start += len(head.W_O)
        updates = zip(*(self._product(mixes[head], head.W_O) for head in heads))
        self._add([self._sum([f"+({part})" for part in parts if part]) for parts in updates])

    def _feed_forward(self, ffn: FeedForward) -> None:
        self._reuse_temporaries()
        neurons = [total and self._kept(f"relu({total})") for total in self._product(self._stream, ffn.W_in, ffn.b_in)]
        self._add(self._product(neurons, ffn.W_out, ffn.b_out))

    def _add(self, updates: Sequence[_Name]) -> None:
        for dimension, update in enumerate(updates):
            if update:
                name = f"x{dimension}"
                self._lines.append(f"{name} = {name} + ({update})" if self._stream[dimension] else f"{name} = {update}")
                self._stream[dimension] = name

    def _product(self, inputs: Sequence[_Name], matrix: Array, bias: Array | None = None) -> list[_Name]:
        """An expression for each column."""
        columns: list[list[str]] = [[] for _ in range(matrix.shape[1])]
        for row, column in zip(*np.nonzero(matrix)):
            if name := inputs[row]:
                weight = float(matrix[row, column])
                factor = "" if abs(weight) == 1 else f"{abs(weight)!r}*"
                columns[column].append(f"{'-' if weight < 0 else '+'}{factor}{name}")
        for terms, constant in zip(columns, [] if bias is None else bias.tolist()):
            if constant:
                terms.append(f"+{float(constant)!r}" if terms else f"+number({float(constant)!r})")
        return [self._sum(terms) for terms in columns]

    def _sum(self, terms: list[str]) -> _Name:
        """Each term starts with its sign."""
        while len(terms) > _TERMS_PER_LINE:
            terms = [self._kept("".join(terms[:_TERMS_PER_LINE])), *terms[_TERMS_PER_LINE:]]
        return "".join(terms).removeprefix("+") or None

    def _reuse_temporaries(self) -> None:
        """On a prompt each is a long array, which lives until its name is taken again."""
        self._numbers = count(1)

    def _kept(self, expression: str) -> str:
        name = f"t{next(self._numbers)}"
        self._lines.append(f"{name} = {expression}")
        return name


def _listed(expressions: Iterable[_Name]) -> str:
    return "".join(f"{expression or 0.0}, " for expression in expressions)
