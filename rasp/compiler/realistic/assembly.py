"""The steps from a program to realistic weights, and the header that says where its sequences are."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasp.checker import gives_verdict
from rasp.compiler.emit.tensors import source_use
from rasp.compiler.provenance import purposes
from rasp.compiler.realistic import spares
from rasp.compiler.realistic.bound import Bound, Undecided
from rasp.compiler.realistic.layout import EMBEDDING, Layout
from rasp.compiler.realistic.lowering import Lowering
from rasp.compiler.realistic.slots import Peaks, Slot
from rasp.compiler.realistic.tables import NEVER, Table, Tables, held_in, limit
from rasp.compiler.realistic.tensors import NORM_EPS, Logits, TensorWriter
from rasp.compiler.target import MAX_PARAMETERS, Refusal, TooLarge, TooLong
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.graph.values import in_order
from rasp.transformer.floats import FloatFormat
from rasp.transformer.header import NORM_FORMAT
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Array
from rasp.words import Atom, TokenSet

MAX_LENGTH, MAX_WIDTH, MAX_WEIGHT = 1024, 4096, 100
_LOGIT_GAP = 24.0  # the wrong labels together get under 1e-10, so sampling is safe and training has converged
_BALLASTS = (3.0, 5.0, 8.0, 12.0, 18.0, 27.0, 40.0)
_NOISES = [digit * 10.0**power for power in range(-10, -2) for digit in (1, 1.5, 2, 3, 5, 7)]
_WORTH_MORE_BALLAST = 1.6  # the gain in noise for which the stream takes a longer constant


@dataclass(frozen=True)
class _Checked:
    layout: Layout
    noise: float


def realistic_weights(
    built: Built, length: int, floats: FloatFormat, seed: int, width: int | None
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the tensors, for a program whose alphabet and output are set."""
    assert built.alphabet
    for name, size, most in (("max_len", length, MAX_LENGTH), ("width", width or 0, MAX_WIDTH)):
        if size > most:
            raise TooLarge(f"a realistic model has a {name} of at most {most:,}, not {size:,}")
    try:
        return _weights(built, Tables(built.alphabet, length, polished=False), floats, seed, width)
    except TooLong:  # another layer between a count and the heads that read it may bring the errors within the bound
        return _weights(built, Tables(built.alphabet, length, polished=True), floats, seed, width)


def _weights(
    built: Built, tables: Tables, floats: FloatFormat, seed: int, width: int | None
) -> tuple[dict[str, Any], dict[str, Array]]:
    assert built.alphabet and built.output
    outputs = {"output": built.output} | ({"next": built.next} if built.next else {})
    roots = [binding.node for binding in outputs.values()]
    served = purposes(built, list(outputs.values()))
    lowering, logits = Lowering(built, tables, served, roots), {}
    for name, binding in outputs.items():
        tables.purpose = served[binding.node]
        table = lowering.table(binding.node)
        if name == "output" and gives_verdict(built, binding.node):
            table = tables.apply(bool, table)
        logits[name] = _logits(tables, table, TokenSet(built.alphabet) if name == "next" else None)
    slots = [tables.token, tables.position, *lowering.named.values(), *(readout.slot for readout in logits.values())]
    checked = _best_layout(tables, slots, logits, floats, seed, width)
    layout = checked.layout

    writer = TensorWriter(layout, np.random.default_rng([seed, 1]))
    writer.write(len(built.alphabet), tables.length, logits)
    for name, tensor in writer.tensors.items():
        if (largest := np.abs(tensor).max()) > MAX_WEIGHT:
            message = f"`{name}` would need a weight of {largest:,.0f}, and a realistic model has none above 100"
            raise TooLong(message, hint="use a smaller max_len")
    named = {name: lowering.named[b.node] for name, b in built.sequences.items() if b.node in lowering.named}
    header = _header(layout, logits) | {"alphabet": list(built.alphabet), "noise_allowed": checked.noise}
    header["locations"] = {name: _location(layout, tables, writer.basis, slot) for name, slot in named.items()}
    return header, {name: tensor.astype(floats.name) for name, tensor in writer.tensors.items()}


def _logits(tables: Tables, table: Table, alphabet: TokenSet | None) -> Logits:
    """A label for each value but a fault. Those of `@next` are the tokens that the values print as."""
    if alphabet is not None:
        known = alphabet
        table = tables.apply(lambda value: known.token(value) if value is not None and value in known else None, table)
    if len(table.axes) != 1 or isinstance(table.axes[0].slot.writer, Peaks):
        table = held_in(tables.settled(table))
    values = [value for value in tables.values_of(table) if value is not None]
    if any(value != value for value in values):
        raise Refusal(f"`{tables.purpose.name}` may be a NaN, which cannot be a label", tables.purpose.origin)
    if alphabet is not None:
        values = values or [alphabet.tokens[0]]
    elif all(isinstance(value, bool) for value in values):
        values = [False, True]
    # 1, 1.0 and True are one answer, and so one label, but three tokens.
    labels = in_order(values if alphabet else dict.fromkeys(values))
    if not alphabet and (widened := np.array(labels).tolist()) == labels:
        labels = widened  # 0 beside 0.5 becomes 0.0, so that the model gives an array of one type, as its program does.
    places = {tables.code(label) if alphabet else (label,): k for k, label in enumerate(labels)}
    columns, gap = np.zeros((len(table.cells), len(labels))), _LOGIT_GAP + math.log(len(labels))
    for state, code in enumerate(table.cells.tolist()):
        if code != NEVER:
            columns[state, places.get(code, places.get((tables.values[code],), 0))] = gap
    return Logits(table.axes[0].slot, labels, columns, gap)


def _best_layout(
    tables: Tables, slots: list[Slot], logits: Mapping[str, Logits], floats: FloatFormat, seed: int, width: int | None
) -> _Checked:
    """With the shortest ballast past which a longer one would allow little more noise."""
    best, weakest = None, slots[-1]
    unit = floats.roundoff
    for ballast in _BALLASTS:
        layout = Layout(slots, tables.start, ballast, width)
        _check_size(layout, width)
        layout.fill()
        if layout.has_spares:
            spares.add_spares(layout, np.random.default_rng([seed, 0]))
        try:
            Bound(layout, logits, tables.length, unit, _NOISES[0])
        except Undecided as failure:
            weakest = failure.slot
            if best:
                break
            continue
        noise = _most_noise(layout, logits, tables.length, unit)
        if best and noise < best.noise * _WORTH_MORE_BALLAST:
            break
        best = _Checked(layout, noise)
    if best is None:
        ways = "a smaller max_len" + (" or width" if width else "") + (", float64" if floats.name == "float32" else "")
        raise TooLong(
            f"the error bound of a realistic model cannot keep `{weakest.purpose.name}` exact"
            f" in {floats.name} on words of {tables.length:,} tokens",
            weakest.purpose.origin,
            hint=f'use {ways}, or style="minimal"',
        )
    return best


def _most_noise(layout: Layout, logits: Mapping[str, Logits], length: int, unit: float) -> float:
    holds, fails = 0, len(_NOISES)
    while fails - holds > 1:
        middle = (holds + fails) // 2
        try:
            Bound(layout, logits, length, unit, _NOISES[middle])
            holds = middle
        except Undecided:
            fails = middle
    return float(f"{_NOISES[holds]:.2g}")


def _check_size(layout: Layout, width: int | None) -> None:
    if width is not None and width < layout.least_width:
        raise RaspError(f"the model needs a width of at least {layout.least_width:,}, not {width:,}")
    widest = max(layout.slots, key=lambda slot: slot.size)
    limit(layout.least_width, MAX_WIDTH, "dimensions, with the rest of the program", widest.purpose)
    parameters = sum(map(layout.parameter_count, layout.slots)) + spares.parameter_count(layout)
    costliest = max(layout.slots, key=layout.parameter_count)
    limit(parameters, MAX_PARAMETERS // 2, "parameters, with the rest of the model", costliest.purpose)


def _header(layout: Layout, logits: Mapping[str, Logits]) -> dict[str, Any]:
    heads: list[list[dict[str, str]]] = [[] for _ in range(layout.layers)]
    uses: list[dict[str, Any]] = [{"heads": [], "ffn": []} for _ in range(layout.layers)]
    for sublayer in layout.sublayers:
        layer = sublayer.number // 2
        for head in sublayer.heads:
            heads[layer].append({"mask": str(Mask.UP_TO if head.causal else Mask.NONE), "weighting": "softmax"})
            uses[layer]["heads"].append(_uses([head.slot]))
        uses[layer]["ffn"] += _uses(group.slot for group in sublayer.neurons)
    return {
        "format": NORM_FORMAT,
        "norm_eps": NORM_EPS,
        "bos": True,
        "positions": [],
        "layers": heads,
        "readouts": {name: {"kind": "symbol", "labels": readout.labels} for name, readout in logits.items()},
        "explanation": {"layers": uses, "residual": []},  # no single dimension means anything
    }


def _uses(slots: Iterable[Slot | None]) -> list[dict[str, Any]]:
    described = {(use["name"], use["line"]): use for use in (source_use(slot.purpose) for slot in slots if slot)}
    return sorted(described.values(), key=lambda use: use["line"] or 0)


def _location(layout: Layout, tables: Tables, basis: Array, slot: Slot) -> dict[str, Any]:
    time = layout.times[slot]
    part = "embed" if time == EMBEDDING else f"layers.{time // 2}.ffn"
    if time % 2 == 0:
        heads = next(sublayer.heads for sublayer in layout.sublayers if sublayer.number == time)
        part = f"layers.{time // 2}.heads.{[head.slot for head in heads].index(slot)}"
    # A head may have a dimension for finding nothing, which no position of a word uses.
    held = [isinstance(tables.values[code], Atom | None) for code in slot.codes]
    values = [tables.values[code] for code in slot.codes[held]]
    rows = basis[layout.places[slot]][held].round(9).tolist()
    # Numbers, strings and then a fault, so that a probe's neighbouring columns are neighbouring values.
    order = sorted(range(len(values)), key=lambda k: (values[k] is None, isinstance(values[k], str), values[k]))
    return {"part": part, "values": [values[k] for k in order], "basis": [rows[k] for k in order]}
