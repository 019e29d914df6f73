"""Writes scheduled registers as the tensors and header of a model file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rasp.compiler.emit.residual import Matrix, Residual
from rasp.compiler.emit.schedule import schedule
from rasp.compiler.ir.forms import RegisterForm
from rasp.compiler.ir.registers import NOTHING, ONE_REGISTER, LinearForm, Neurons, Read, Register, ScoredHead
from rasp.compiler.provenance import Purpose
from rasp.compiler.target import MAX_PARAMETERS, Refusal


@dataclass
class _Layer:
    heads: dict[ScoredHead, dict[Register, LinearForm]] = field(
        default_factory=dict
    )  # what each writes, from which value
    neurons: dict[LinearForm, list[tuple[Register, float]]] = field(default_factory=dict)  # and where each adds

    @property
    def rows(self) -> int:
        """Its parameters for each residual dimension, biases aside."""
        heads = sum(max(len(head.score), 1) + len(reads) for head, reads in self.heads.items())
        return 2 * (heads + len(self.neurons))


def parameter_count(form: RegisterForm) -> int:
    """Biases aside. It makes no tensor."""
    return _laid_out(form)[2]


def _laid_out(form: RegisterForm) -> tuple[list[_Layer], Residual, int]:
    target, registers = form.target, form.registers()
    times = schedule(registers)
    layers = _layers(times)
    needs_one = any(
        ONE_REGISTER in register.inputs and (target.start or isinstance(register.writer, Read))
        for register in registers
    )
    in_order = sorted(registers, key=times.__getitem__)
    residual = Residual(form, [register for register in in_order if needs_one or register is not ONE_REGISTER])
    columns = sum(len(readout.columns) for readout in form.outputs.values())
    rows = len(target.alphabet) + residual.table_rows + columns + sum(layer.rows for layer in layers)
    return layers, residual, rows * len(residual)


def emit(form: RegisterForm) -> tuple[dict[str, Any], dict[str, Any]] | Refusal:
    """The header and the tensors, unless they would be too large."""
    target, readouts = form.target, form.outputs
    layers, residual, parameters = _laid_out(form)
    if parameters > MAX_PARAMETERS:
        return _too_many(parameters, form.registers())

    positions, tensors = residual.embedding()
    for number, layer in enumerate(layers):
        for index, (head, reads) in enumerate(layer.heads.items()):
            tensors |= _named(f"layers.{number}.heads.{index}", _head(residual, head, reads))
        if layer.neurons:
            tensors |= _named(f"layers.{number}.ffn", _feed_forward(residual, layer, bias=not target.start))
    for name, readout in readouts.items():
        tensors |= _named(
            f"readouts.{name}", {"W": residual.reading(readout.columns, True), "b": _bias(readout.columns)}
        )
    header = {
        "format": 1,
        "alphabet": list(target.alphabet),
        "bos": target.start,
        "positions": positions,
        "layers": [[{"mask": str(head.mask), "weighting": head.weighting} for head in layer.heads] for layer in layers],
        "readouts": {
            name: {"kind": readout.kind} | ({"labels": list(readout.labels)} if readout.labels else {})
            for name, readout in readouts.items()
        },
        "residual": residual.labels,
        "explanation": _explanation(layers, residual),
    }
    return header, {name: tensor.astype(target.floats.name, copy=False) for name, tensor in tensors.items()}


def _layers(times: Mapping[Register, int]) -> list[_Layer]:
    layers = [_Layer() for _ in range(max(times.values(), default=-1) // 2 + 1)]
    for register, time in times.items():
        if isinstance(register.writer, Read):
            layers[time // 2].heads.setdefault(register.writer.head, {})[register] = register.writer.value
        elif isinstance(register.writer, Neurons):
            for form, weight in register.writer.weights:
                layers[time // 2].neurons.setdefault(form, []).append((register, weight))
    return layers


def _too_many(parameters: int, registers: Sequence[Register]) -> Refusal:
    costs: dict[Purpose, int] = {}
    for register in registers:
        neurons = len(register.writer.weights) if isinstance(register.writer, Neurons) else 0
        costs[register.purpose] = costs.get(register.purpose, 0) + neurons + 1
    purpose = max(costs, key=lambda purpose: (purpose.origin is not None, costs[purpose]))
    return Refusal(
        f"the model would have {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,};"
        f" `{purpose.name}` needs the most",
        purpose.origin,
        hint="use a smaller max_len, or compile a part of the program by naming it as the output",
    )


def _named(prefix: str, tensors: Mapping[str, Matrix]) -> dict[str, Matrix]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def _bias(forms: Iterable[LinearForm]) -> Matrix:
    return np.array([form.terms.get(ONE_REGISTER, 0) for form in forms], np.float64)


def _head(residual: Residual, head: ScoredHead, reads: Mapping[Register, LinearForm]) -> dict[str, Matrix]:
    queries, keys = zip(*(head.score or [(NOTHING, NOTHING)]))
    writing = np.zeros((len(reads), len(residual)))
    writing[range(len(reads)), [residual.dimension(register) for register in reads]] = 1
    return {
        "W_Q": residual.reading(queries) * head.scale,
        "W_K": residual.reading(keys),
        "W_V": residual.reading(list(reads.values())),
        "W_O": writing,
    }


def _feed_forward(residual: Residual, layer: _Layer, bias: bool) -> dict[str, Matrix]:
    """With a start token there is no bias: constants come from a dimension that is 0 there."""
    forms = list(layer.neurons)
    writing = np.zeros((len(forms), len(residual)))
    for row, outputs in enumerate(layer.neurons.values()):
        for register, weight in outputs:
            writing[row, residual.dimension(register)] += weight
    return {
        "W_in": residual.reading(forms, bias),
        "b_in": _bias(forms) if bias else np.zeros(len(forms)),
        "W_out": writing,
        "b_out": np.zeros(len(residual)),
    }


def _explanation(layers: Sequence[_Layer], residual: Residual) -> dict[str, Any]:
    def uses(registers: Iterable[Register]) -> list[dict[str, Any]]:
        served = dict.fromkeys(
            purpose for register in registers for purpose in (register.purpose, *register.also_serves)
        )
        described = {(use["name"], use["line"]): use for use in map(source_use, served)}
        return sorted(described.values(), key=lambda use: use["line"] or 0)

    return {
        "layers": [
            {
                "heads": [uses(reads) for reads in layer.heads.values()],
                "ffn": uses(register for outputs in layer.neurons.values() for register, _ in outputs),
            }
            for layer in layers
        ],
        "residual": [source_use(purpose) for purpose in residual.purposes],
    }


def source_use(purpose: Purpose) -> dict[str, Any]:
    span = purpose.origin and purpose.origin.user_span
    if not span:
        return {"name": purpose.name, "line": None, "text": ""}
    start = span.start - span.column + 1
    return {
        "name": purpose.name,
        "line": span.line,
        "text": span.source.text[start : start + 200].partition("\n")[0].strip(),
    }
