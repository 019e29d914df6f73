"""Follows the forward pass with a table in place of each residual dimension, and so arrives at the outputs' nodes.

A step joins only the dimensions that its weights read, and is skipped where nothing later reads what it writes. The
start token has a stream of its own, whose tables are the same at every position of a word.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from itertools import groupby

import numpy as np

from rasp.automata.tables import Undecided
from rasp.decompiler.arithmetic import ZERO, Number, Numbers
from rasp.decompiler.cases import Coding, Joint, Table, numbered, require_few
from rasp.decompiler.flow import Flags, Sizes, Stream, live_dimensions, reads, require_no_norm
from rasp.decompiler.forms import Facts
from rasp.decompiler.heads import fetched
from rasp.decompiler.rounding import Floats, Rounded, decided
from rasp.decompiler.worksheet import Worksheet
from rasp.graph.nodes import Node, Op, identity
from rasp.transformer.weights import FeedForward, Layer, Readout, Weights
from rasp.words import Atom, token_text


def read_outputs(sheet: Worksheet, weights: Weights, readouts: Mapping[str, Readout]) -> dict[str, Node]:
    """Raises `Undecided` unless it is certain of every value."""
    require_no_norm(weights)
    if weights.table is not None:
        raise Undecided("the model has a table by position, which no program of these dialects has")
    with np.errstate(all="ignore"):  # overflow is looked for, and reported as such
        return _Reading(sheet, weights).outputs(readouts)


class _Reading:
    def __init__(self, sheet: Worksheet, weights: Weights) -> None:
        self._sheet, self._weights = sheet, weights
        self._token = sheet.variable(sheet.apply(Op.STR, sheet.graph.token), list(map(token_text, weights.alphabet)))
        self._streams: list[Stream[Table]] = [{} for _ in range(1 + weights.bos)]

    def outputs(self, readouts: Mapping[str, Readout]) -> dict[str, Node]:
        sheet, weights = self._sheet, self._weights
        live = live_dimensions(weights.layers, reads(np.hstack([readout.W for readout in readouts.values()])))
        powers = any(feature.get("power") for feature in weights.header["positions"])
        sizes = Sizes(weights, weights.W_E, sheet.length if powers else sheet.limit)
        embedded = np.flatnonzero(live[0]).tolist()
        self._write([{at: self._embedded(at, by_start) for at in embedded} for by_start in self._sides], sizes)
        for number, (layer, attended, fed) in enumerate(zip(weights.layers, live[1::2], live[2::2])):
            sizes.pass_heads(layer)
            self._write([self._attended(number, layer, attended, by_start) for by_start in self._sides], sizes)
            if ffn := layer.ffn:
                sheet.place = f"the feed-forward block of layer {number}"
                sizes.pass_block(ffn)
                self._write([self._fed_forward(number, ffn, fed, stream) for stream in self._streams], sizes)
        sheet.place = "the readout"
        for readout in readouts.values():
            sizes.pass_readout(readout)
        return {name: self._output(readout, name == "next") for name, readout in readouts.items()}

    @property
    def _sides(self) -> Sequence[bool]:
        return (False, True)[: len(self._streams)]

    def _write(self, written: Sequence[Stream[Table]], sizes: Sizes) -> None:
        facts = Facts((), {})
        for stream, tables in zip(self._streams, written):
            stream.update(tables)
        for dimension in written[0]:
            numbers = {number for stream in self._streams for number in stream[dimension].entries}
            sizes.know(dimension, max(float(facts.magnitude(number.form)) + number.radius for number in numbers))

    def _embedded(self, dimension: int, by_start: bool) -> Table:
        sheet, weights = self._sheet, self._weights
        letters = weights.W_E[-1:] if by_start else weights.W_E[: len(weights.alphabet)]
        numbers = [Number.of(number) for number in letters[:, dimension].tolist()]
        tables = [Table(self._token if len(set(numbers)) > 1 else None, numbers)]
        rows = zip(weights.header["positions"], weights.W_pos[:, dimension].tolist())
        used = [(feature, weight) for feature, weight in rows if weight]
        for modulus, run in groupby(used, lambda row: None if "power" in row[0] else int(row[0]["mod"])):
            if modulus is None:
                tables += [self._power(feature["power"], weight, by_start) for feature, weight in run]
            else:
                tables += self._remainders(
                    modulus, [(int(feature["rest"]), weight) for feature, weight in run], by_start
                )
        note = f"x{dimension}_embedded", f"Dimension {dimension} of the embedding."
        return sheet.column(tables, partial(_add_in_order, len(tables)), note)

    def _remainders(self, modulus: int, rests: Sequence[tuple[int, float]], by_start: bool) -> list[Table]:
        """Features of different remainders never hold together, so one table serves a run of them."""
        sheet = self._sheet
        if by_start:
            return [Table(None, [Number.of(weight)]) for rest, weight in rests if rest == 0]
        require_few(modulus * 16)
        runs = [[ZERO] * modulus]
        for rest, weight in rests:
            if rest < modulus:
                if runs[-1][place := (rest - sheet.bos) % modulus] != ZERO:
                    require_few(modulus * (len(runs) + 1))
                    runs.append([ZERO] * modulus)
                runs[-1][place] = Number.of(weight)
        variable = sheet.variable(sheet.apply(Op.MOD, sheet.graph.position, modulus), range(modulus))
        return [Table(variable, run) for run in runs]

    def _power(self, power: float, weight: float, by_start: bool) -> Table:
        sheet = self._sheet
        if by_start or not power:
            return Table(None, [ZERO if power else Number.of(weight)])
        if power not in (1, 2):
            raise Undecided(f"the model's position encoding has the power {power}, and only 0, 1 and 2 are read")
        if (sheet.length - 1 + sheet.bos) ** int(power) > 1 << sheet.floats.bits:
            raise Undecided("the model's position encoding is rounded")
        feature = Table(None, [Number(sheet.position if power == 1 else sheet.square(sheet.position))])
        return sheet.column([feature], lambda x: x @ np.array([[weight]], sheet.dtype), None)

    def _attended(self, number: int, layer: Layer, live: Flags, by_start: bool) -> Stream[Table]:
        """The dimensions that the layer's heads change."""
        sheet, heads, written = self._sheet, [], {}
        for index, head in enumerate(layer.heads):
            if columns := np.flatnonzero(reads(head.W_O, live)).tolist():
                sheet.place = f"head {index} of layer {number}" + ", at the start token," * by_start
                heads.append((head.W_O, fetched(sheet, head, columns, self._streams, by_start)))
        for dimension in np.flatnonzero(live & np.any([out.any(axis=0) for out, _ in heads], axis=0)).tolist():
            sources = [(out[:, [dimension]], values, np.flatnonzero(out[:, dimension])) for out, values in heads]
            tables = [values[int(row)] for _, values, rows in sources for row in rows]
            step = partial(_add_heads, [out[rows] for out, _, rows in sources if len(rows)])
            note = f"x{dimension}", f"Dimension {dimension} after the heads of layer {number}."
            written[dimension] = sheet.column([*tables, self._streams[by_start][dimension]], step, note)
        return written

    def _fed_forward(self, number: int, ffn: FeedForward, live: Flags, stream: Stream[Table]) -> Stream[Table]:
        """The dimensions that the block changes."""
        sheet, written = self._sheet, {}
        for dimension in np.flatnonzero(live & (ffn.W_out.any(axis=0) | (ffn.b_out != 0))).tolist():
            neurons = np.flatnonzero(ffn.W_out[:, dimension])
            read = np.flatnonzero(reads(ffn.W_in, neurons)).tolist()
            out, bias = ffn.W_out[neurons][:, [dimension]], ffn.b_out[[dimension]]
            step = partial(_update, FeedForward(ffn.W_in[read][:, neurons], ffn.b_in[neurons], out, bias))
            note = f"x{dimension}", f"What {sheet.place} writes to dimension {dimension}."
            update = sheet.column([stream[at] for at in read], step, note, len(neurons))
            note = f"x{dimension}", f"Dimension {dimension} after layer {number}."
            written[dimension] = sheet.column([stream[dimension], update], partial(_add_in_order, 2), note)
        return written

    def _output(self, readout: Readout, is_token: bool) -> Node:
        sheet, read = self._sheet, np.flatnonzero(reads(readout.W)).tolist()

        def step(x: Numbers) -> list[Node | Atom]:
            logits = (x @ readout.W[read]).plus(readout.b)
            if readout.kind == "boolean":
                return decided(logits.signs(), readout)
            if readout.kind == "integer" and all(map(partial(_is_integer, logits), logits.forms.items())):
                results = decided(logits.constants, readout)
                for (row, _), number in logits.forms.items():
                    results[row] = sheet.node_of(number.form)
                return results
            return decided(logits.listed("the model's output is read from").constants, readout)

        joint, results = sheet.computed([self._streams[0][at] for at in read], step, readout.W.shape[1])
        if is_token:
            results = list(map(token_text, results))
        elif len({isinstance(result, str) for result in results}) > 1:
            raise Undecided("the model's outputs mix strings and numbers, which no sequence of a program may")
        return _written(sheet, joint, results)


def _written(sheet: Worksheet, joint: Joint, results: Sequence[Node | Atom]) -> Node:
    keys = [result if isinstance(result, Node) else identity(result) for result in results]
    distinct, codes = numbered(keys)
    return sheet.written(Coding(joint, codes), list(map(dict(zip(keys, results)).__getitem__, distinct)))


def _add_in_order(columns: int, x: Numbers) -> Numbers:
    return reduce(operator.add, (x.columns([column]) for column in range(columns)))


def _add_heads(outs: Sequence[Floats], x: Numbers) -> Numbers:
    """The heads' updates are added up in order, and then added to the stream, which is the last column."""
    update, first = x.replaced(Rounded.exactly(np.zeros((len(x.facts), 1), x.dtype)), {}), 0
    for out in outs:
        update += x.columns(range(first, first + len(out))) @ out
        first += len(out)
    return x.columns([first]) + update


def _update(ffn: FeedForward, x: Numbers) -> Numbers:
    return ((x @ ffn.W_in).plus(ffn.b_in).relu() @ ffn.W_out).plus(ffn.b_out)


def _is_integer(logits: Numbers, entry: tuple[tuple[int, int], Number]) -> bool:
    (row, _), number = entry
    whole = not number.radius and not number.form.shares and all(x.denominator == 1 for x in number.form.numbers)
    return whole and logits.facts[row].magnitude(number.form) < 1 << 63
