"""A model as an ONNX graph, for any batch size and length.

The graph spells the forward pass out in plain operators. ONNX's own Softmax would round differently, and has no answer
for a query that sees no key.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from rasp.export.choices import longest_word, readout_name
from rasp.files import write_atomically
from rasp.transformer import dense
from rasp.transformer.floats import format_of
from rasp.transformer.header import strict_json
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Head, Norm, Readout, Weights

# The newest versions that onnx writes are ahead of those that onnxruntime reads.
_OPSET, _IR_VERSION = 17, 8
_SHOWS = {Mask.BEFORE: "Less", Mask.UP_TO: "LessOrEqual", Mask.AFTER: "Greater", Mask.FROM: "GreaterOrEqual"}
_BLOCK_CELLS = 1 << 20


def write(weights: Weights, path: str | os.PathLike[str], output: str | None, max_len: int | None) -> None:
    length = longest_word(weights, max_len)
    names = list(weights.readouts) if output is None else [readout_name(weights, output)]
    model = helper.make_model(
        _Transformer(weights, length).finish(names),
        producer_name="rasp",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    header = weights.header | {"max_len": length, "caveat": weights.caveat}
    helper.set_model_props(model, {"rasp": strict_json(header)})
    write_atomically(path, model.SerializeToString())


def _type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _described(name: str, dtype: Any, *shape: int | str | None) -> Any:
    return helper.make_tensor_value_info(name, _type(dtype), shape)


class _Graph:
    """A call adds a node and gives the name of its result. An input that is not a name becomes a constant."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self.numbers = numbers
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, name: str | None = None, **attributes: Any) -> str:
        name = name or f"{operator}_{next(self.numbers)}"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def constant(self, value: Any) -> str:
        name = f"constant_{next(self.numbers)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def proto(self, name: str, inputs: list[Any], outputs: list[Any]) -> Any:
        return helper.make_graph(self._nodes, name, inputs, outputs, self._constants)


class _Transformer:
    def __init__(self, weights: Weights, max_len: int | None) -> None:
        self._weights = weights
        self._float, self._floats = weights.dtype.type, _type(weights.dtype)
        self._graph = graph = _Graph(count())
        tokens = "tokens"
        if max_len is not None:
            # ONNX has no assertion. An index out of range fails, and the error quotes the node's name.
            excess = graph("Max", graph("Sub", graph("Shape", tokens, start=1), [max_len]), [0])
            zero = graph("Gather", [0], excess, name=f"the word is longer than the max_len of {max_len}")
            tokens = graph("Add", tokens, zero)
        self._real = graph("GreaterOrEqual", tokens, 0)
        # Gather counts a negative index from the end, so an id below -1 is moved past the alphabet, where it fails.
        ids = graph("Where", graph("Less", tokens, -1), len(weights.alphabet), graph("Max", tokens, 0))
        self._stream = graph(
            "Gather",
            weights.W_E[: len(weights.alphabet)],
            ids,
            name="a token id is not in the alphabet",
        )
        if weights.bos:
            self._add_start()
        self._add_positions()
        self._length = graph("Gather", graph("Shape", self._real), 1)
        self._indices = graph("Range", 0, self._length, 1)
        self._block = graph("Add", graph("Div", _BLOCK_CELLS, graph("Max", graph("Size", self._real), 1)), 1)

    def finish(self, readouts: list[str]) -> Any:
        graph = self._graph
        for layer in self._weights.layers:
            if heads := [head for head in layer.heads if head.W_O.size]:
                rows = self._normed(layer.attention_norm)
                if layer.attention_norm:  # It may give NaN at padding, which a weight of 0 would keep.
                    rows = graph("Where", graph("Unsqueeze", self._real, [2]), rows, self._float(0))
                self._add(graph("Sum", *(self._head(head, rows) for head in heads)))
            if ffn := layer.ffn:
                neurons = graph("Relu", graph("Add", graph("MatMul", self._normed(layer.ffn_norm), ffn.W_in), ffn.b_in))
                self._add(graph("Add", graph("MatMul", neurons, ffn.W_out), ffn.b_out))
        if self._weights.bos:
            self._stream = graph("Slice", self._stream, [1], [np.iinfo(np.int64).max], [1])
        self._stream = self._normed(self._weights.final_norm)
        outputs = [output for name in readouts for output in self._read(name, self._weights.readouts[name])]
        return graph.proto("rasp", [_described("tokens", np.int64, "batch", "length")], outputs)

    def _add(self, update: str) -> None:
        self._stream = self._graph("Add", self._stream, update)

    def _normed(self, norm: Norm | None) -> str:
        if norm is None:
            return self._stream
        graph = self._graph
        rows = self._stream if norm.P is None else graph("MatMul", self._stream, norm.P)
        rows = graph("Sub", rows, graph("ReduceMean", rows, axes=[2]))
        variance = graph("Add", graph("ReduceMean", graph("Mul", rows, rows), axes=[2]), self._float(norm.eps))
        return graph("Add", graph("Mul", graph("Div", rows, graph("Sqrt", variance)), norm.gain), norm.bias)

    def _add_start(self) -> None:
        graph = self._graph
        batch = graph("Shape", "tokens", end=1)
        start = graph("Expand", self._weights.W_E[-1], graph("Concat", batch, [1, 1], axis=0))
        self._stream = graph("Concat", start, self._stream, axis=1)
        present = graph("Expand", True, graph("Concat", batch, [1], axis=0))
        self._real = graph("Concat", present, self._real, axis=1)

    def _add_positions(self) -> None:
        graph, weights = self._graph, self._weights
        if not len(weights.W_pos) and weights.table is None:
            return
        p = graph("Max", graph("Sub", graph("CumSum", graph("Cast", self._real, to=_type(np.int64)), 1), 1), 0)
        for feature, direction in zip(weights.header["positions"], weights.W_pos):
            if "power" in feature:
                value = graph("Pow", graph("Cast", p, to=_type(np.float64)), float(feature["power"]))
            else:
                value = graph("Equal", graph("Mod", p, int(feature["mod"])), int(feature["rest"]))
            self._add(graph("Mul", graph("Unsqueeze", graph("Cast", value, to=self._floats), [2]), direction))
        if weights.table is not None:
            self._add(graph("Gather", weights.table, p))

    def _head(self, head: Head, inputs: str) -> str:
        """A loop over blocks of queries, which keeps memory linear in the length."""
        graph, body = self._graph, _Graph(self._graph.numbers)
        queries, keys, values = (graph("MatMul", inputs, W) for W in (head.W_Q, head.W_K, head.W_V))
        keys = graph("Transpose", keys, perm=[0, 2, 1])
        turn, going, so_far = (f"{name}_{next(graph.numbers)}" for name in ("turn", "going", "so_far"))
        first = body("Mul", body("Reshape", turn, [1]), self._block)
        block = (first, body("Add", first, self._block))
        visible = body("Unsqueeze", self._real, [1])
        if head.mask is not Mask.NONE:
            rows = body("Unsqueeze", body("Slice", self._indices, *block), [1])
            visible = body("And", visible, body(_SHOWS[head.mask], self._indices, rows))
        products = body("MatMul", body("Slice", queries, *block, [1]), keys)
        # Masking comes first: a runtime fuses a product and its division, with the divisor rounded to float32.
        scores = body("Where", visible, products, self._float(-np.inf))
        scores = body("Div", scores, self._float(head.W_Q.shape[1] ** 0.5))
        shares = self._shares(body, scores, head.weighting)
        mass = body("Max", body("ReduceSum", shares, [2]), self._float(1))
        longer = body("Concat", so_far, body("Div", body("MatMul", shares, values), mass), axis=1)

        def brought(name: str) -> Any:
            return _described(name, self._float, None, None, head.W_V.shape[1])

        loop = body.proto(
            f"head_{next(graph.numbers)}",
            [_described(turn, np.int64), _described(going, bool), brought(so_far)],
            [_described(body("Identity", going), bool), brought(longer)],
        )
        turns = graph("Div", graph("Add", self._length, graph("Sub", self._block, 1)), self._block)
        nothing = graph("Slice", values, [0], [0], [1])
        return graph("MatMul", graph("Loop", turns, True, nothing, body=loop), head.W_O)

    def _shares(self, body: _Graph, scores: str, weighting: str) -> str:
        """The best key has 1 and a hidden one 0. ONNX's Softmax divides first, and gives NaN for an empty mask."""
        top = body("Max", body("ReduceMax", scores, axes=[2]), self._float(-format_of(self._weights.dtype).largest))
        if weighting == "softmax":
            below, floor = body("Sub", scores, top), self._float(-dense.underflow(weighting, self._weights.dtype))
            # A runtime's exponential may stop at the least normal number, short of 0.
            return body("Where", body("Greater", below, floor), body("Exp", below), self._float(0))
        best = body("Equal", scores, top)
        if weighting != "average":
            winner = body("ArgMax", scores, axis=2, select_last_index=int(weighting == "rightmost"))
            best = body("And", best, body("Equal", self._indices, winner))
        return body("Cast", best, to=self._floats)

    def _read(self, name: str, readout: Readout) -> list[Any]:
        graph = self._graph
        logits = graph("Add", graph("MatMul", self._stream, readout.W), readout.b, name=f"{name}_logits")
        dtype: Any = {"boolean": bool, "real": self._float}.get(readout.kind, np.int64)
        if readout.kind == "symbol":
            graph("ArgMax", logits, axis=2, keepdims=0, name=name)
        elif readout.kind == "boolean":
            graph("GreaterOrEqual", graph("Squeeze", logits, [2]), self._float(0), name=name)
        else:
            number = graph("Squeeze", logits, [2])
            graph("Cast", graph("Round", number) if readout.kind == "integer" else number, to=_type(dtype), name=name)
        return [
            _described(name, dtype, "batch", "length"),
            _described(logits, self._float, "batch", "length", len(readout.b)),
        ]
