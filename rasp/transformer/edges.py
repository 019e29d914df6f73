"""The circuit of a model: which part reads what which other part writes, found from the weights alone.

Parts talk only through the residual stream. One reads another if a row of the writer's output matrix has a product
with a column of the reader's input matrix that rounding cannot explain. Edges that lead to no readout are left out.
A layer norm also passes on the length of the whole stream, and that is not counted as an edge.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from rasp.transformer.floats import format_of
from rasp.transformer.weights import Array, Norm, Weights

Edge = tuple[str, str]
_ROUNDINGS = 4  # A product of a written weight, a norm's gain and a read weight has three.


@dataclass(frozen=True)
class _Part:
    name: str
    time: int  # A part reads only those of an earlier time.
    writes: Array  # Rows that span what it can add to the stream.
    reads: dict[str, tuple[Norm | None, Array]]  # By the end of an edge: the columns that it reads, behind their norm.


def edges(weights: Weights) -> list[Edge]:
    """In the order of the readers, and for each of those in the order of the writers."""
    parts, tolerance = list(_parts(weights)), _ROUNDINGS * format_of(weights.dtype).roundoff
    needed, found = set(weights.readouts), []
    for reader in reversed(parts):
        if reader.name not in needed:
            continue
        for end, (norm, matrix) in reversed(reader.reads.items()):
            columns, sizes = _through(norm, matrix)
            for writer in reversed(parts):
                if writer.time < reader.time and _overlap(writer.writes, columns, tolerance * sizes):
                    found.append((writer.name, end))
                    needed.add(writer.name)
    return found[::-1]


def _overlap(rows: Array, columns: Array, roundings: Array) -> bool:
    return bool((np.abs(rows @ columns) > np.abs(rows) @ roundings).any())


def _through(norm: Norm | None, matrix: Array) -> tuple[Array, Array]:
    """The columns as they act on the stream itself, and the sizes of the terms that make them up."""
    columns = matrix.astype(np.float64)
    if norm is None:
        return columns, np.abs(columns)
    columns = columns * norm.gain[:, None]
    columns, sizes = columns - columns.mean(0), np.abs(columns) + np.abs(columns).mean(0)
    return (columns, sizes) if norm.P is None else (norm.P @ columns, np.abs(norm.P) @ sizes)


def _parts(weights: Weights) -> Iterator[_Part]:
    def rows(*matrices: Array | None) -> Array:
        return np.vstack([matrix for matrix in matrices if matrix is not None], dtype=np.float64)

    yield _Part("embed", -1, rows(weights.W_E, weights.W_pos, weights.table), {})
    for number, layer in enumerate(weights.layers):
        for index, head in enumerate(layer.heads):
            name, norm = f"layers.{number}.heads.{index}", layer.attention_norm
            scored, carried = head.W_Q.any(0) & head.W_K.any(0), head.W_V.any(0) & head.W_O.any(1)
            reads = {"q": head.W_Q[:, scored], "k": head.W_K[:, scored], "v": head.W_V[:, carried]}
            yield _Part(
                name, 2 * number, rows(head.W_O[carried]), {f"{name}.{end}": (norm, reads[end]) for end in reads}
            )
        if ffn := layer.ffn:
            name, writing = f"layers.{number}.ffn", ffn.W_out.any(1)
            yield _Part(
                name, 2 * number + 1, rows(ffn.W_out, ffn.b_out), {name: (layer.ffn_norm, ffn.W_in[:, writing])}
            )
    for name, readout in weights.readouts.items():
        yield _Part(name, 2 * len(weights.layers), weights.W_E[:0], {name: (weights.final_norm, readout.W)})


def as_json(found: list[Edge]) -> str:
    return "[\n" + ",\n".join(f"  {json.dumps(edge)}" for edge in found) + "\n]\n"


def as_dot(found: list[Edge], held: dict[str, list[str]], quoted: Callable[[str], str]) -> str:
    """A node for each part, which lists the sequences that `held` says it writes. An edge into a head names its end."""
    lines, nodes = [], dict[str, None]()
    for writer, end in found:
        reader, _, port = end.rpartition(".") if ".heads." in end else (end, "", "")
        nodes |= {writer: None, reader: None}
        lines.append(f"{quoted(writer)} -> {quoted(reader)}" + (f" [label={quoted(port)}]" if port else ""))
    labels = {node: "\n".join([node, *held.get(node, [])]) for node in nodes}
    declared = [f"{quoted(node)} [label={quoted(label)}]" for node, label in labels.items()]
    return (
        "digraph circuit {\n"
        + "".join(f"  {line};\n" for line in ["rankdir=BT", "node [shape=box]", *declared, *lines])
        + "}\n"
    )
