"""The bimachine of a model's readout, from its tensors and the shape of its layers alone.

Every residual dimension has a machine of its own, whose values are pairs of a middle and a radius. A step joins only
the dimensions that its weights read, and is skipped where nothing later reads what it writes.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from rasp.automata.bimachine import Bimachine
from rasp.automata.tables import Codes, Undecided
from rasp.decompiler.flow import Flags, Sizes, live_dimensions, reads, require_no_norm
from rasp.decompiler.rounding import Floats, Rounded, decided, ranks_of, scores_of
from rasp.graph.conditions import MASKS
from rasp.proofs.finite_state.attention import PLACES, Offers
from rasp.proofs.finite_state.piecewise import Piecewise, attend, join
from rasp.proofs.work_budget import WorkBudget
from rasp.transformer.weights import FeedForward, Head, Layer, Readout, Weights

Stream = dict[int, Piecewise]


def weights_machine(weights: Weights, readout: Readout, letters: list[int], budget: WorkBudget) -> Piecewise:
    """Over the tokens with those rows in the embedding. Raises `Undecided` unless it is certain of every value."""
    require_no_norm(weights)
    with np.errstate(all="ignore"):  # overflow is looked for, and reported as such
        return _Pass(weights, letters, budget).machine(readout)


class _Pass:
    def __init__(self, weights: Weights, letters: list[int], budget: WorkBudget) -> None:
        self._weights = weights
        self._budget = budget
        self._embedding = weights.W_E[letters + [-1] * weights.bos]
        self._dtype = weights.dtype

    def machine(self, readout: Readout) -> Piecewise:
        weights = self._weights
        live = live_dimensions(weights.layers, reads(readout.W))
        self._require_finite_state(live)
        stream = {dimension: self._embedded(dimension) for dimension in np.flatnonzero(live[0]).tolist()}
        sizes = Sizes(weights, self._embedding, weights.max_len)
        for layer, attended, fed in zip(weights.layers, live[1::2], live[2::2]):
            sizes.pass_heads(layer)
            self._write(stream, self._attended(layer, stream, attended), sizes)
            if ffn := layer.ffn:
                sizes.pass_block(ffn)
                self._write(stream, self._fed_forward(ffn, stream, fed), sizes)
        sizes.pass_readout(readout)
        joint, logits = self._projected(stream, readout.W)
        machine = joint.relabelled(decided(logits + Rounded.exactly(readout.b), readout))
        if not weights.bos:
            return machine
        # So far the start token has been the last letter of the alphabet, and free to stand anywhere.
        return machine.after_last_letter()

    def _require_finite_state(self, live: list[Flags]) -> None:
        weights = self._weights
        for layer, read in zip(weights.layers, live[1::2]):
            for head in layer.heads:
                if head.weighting in ("average", "softmax") and head.W_O[:, read].any():
                    raise Undecided(f"the model has {head.weighting} attention, which can count")
        if weights.table is not None or any(feature.get("power") for feature in weights.header["positions"]):
            raise Undecided("the model's position encoding is not periodic")

    def _write(self, stream: Stream, written: Stream, sizes: Sizes) -> None:
        stream.update(written)
        for dimension, machine in written.items():
            sizes.know(dimension, max(abs(middle) + radius for middle, radius in machine.values))

    def _embedded(self, dimension: int) -> Piecewise:
        rows = zip(self._weights.header["positions"], self._weights.W_pos[:, dimension])
        features = [(feature, weight) for feature, weight in rows if weight]
        period = math.lcm(*(int(feature["mod"]) for feature, _ in features if "power" not in feature))
        cells = Piecewise([Bimachine.periodic(period, len(self._embedding), self._budget.sizes)])
        totals = np.tile(self._embedding[:, dimension], (period, 1))
        for feature, weight in features:
            totals["power" in feature or np.arange(period) % feature["mod"] == feature["rest"]] += weight
        return cells.relabelled((total, 0.0) for total in totals.ravel().tolist())

    def _gather(self, machines: Iterable[Piecewise]) -> tuple[Piecewise, Rounded]:
        """Their joint machine, and a row for each of its values."""
        joint = join(list(machines), len(self._embedding), self._budget)
        pairs = np.array(joint.values, float).reshape(len(joint.values), len(joint.values[0]), 2)
        return joint, Rounded(pairs[:, :, 0].astype(self._dtype), pairs[:, :, 1])

    def _projected(self, stream: Stream, weights: Floats) -> tuple[Piecewise, Rounded]:
        read = reads(weights)
        joint, x = self._gather(stream[dimension] for dimension in np.flatnonzero(read).tolist())
        return joint, x @ weights[read]

    def _attended(self, layer: Layer, stream: Stream, live: Flags) -> Stream:
        """The dimensions that the layer's heads change."""
        heads = []
        for head in layer.heads:
            if columns := np.flatnonzero(reads(head.W_O, live)).tolist():
                heads.append((head.W_O, self._fetched(head, stream, columns)))
        written = {}
        for dimension in np.flatnonzero(live & np.any([out.any(axis=0) for out, _ in heads], axis=0)).tolist():
            sources = [(out, fetched, np.flatnonzero(out[:, dimension])) for out, fetched in heads]
            read = [fetched[int(row)] for _, fetched, rows in sources for row in rows]
            joint, x = self._gather([*read, stream[dimension]])
            update, first = Rounded.exactly(np.zeros(1, self._dtype)), 0
            for out, _, rows in sources:
                update += x.columns(np.arange(len(rows)) + first) @ out[rows, dimension : dimension + 1]
                first += len(rows)
            written[dimension] = _with_values(joint, x.columns([-1]) + update)
        return written

    def _ranked(self, head: Head, stream: Stream) -> tuple[Piecewise, Piecewise, Codes]:
        """The head's queries and keys, and the rank of each key under each query, from 1."""
        (queries, q), (keys, k) = self._projected(stream, head.W_Q), self._projected(stream, head.W_K)
        self._budget.sizes.allow(cells=4 * len(queries.values) * len(keys.values))
        return queries, keys, ranks_of(scores_of(q, k))

    def _fetched(self, head: Head, stream: Stream, columns: list[int]) -> Stream:
        """What the head brings back in each of those columns of its values."""
        queries, keys, ranks = self._ranked(head, stream)
        window = MASKS[head.mask]
        fetched = {}
        for column in columns:
            values = _with_values(*self._projected(stream, head.W_V[:, [column]]))
            joint = join([keys.numbered(), values.numbered()], len(self._embedding), self._budget)
            key, value = np.array(joint.values).T
            self._budget.sizes.allow(cells=len(ranks) * len(key))
            offer = Offers(*np.broadcast_arrays(ranks[:, key], value))
            offers = {place: offer for place in PLACES if window.first <= place <= window.last}
            found = attend(queries, joint, offers, head.weighting == "rightmost", self._budget)
            fetched[column] = found.relabelled((0.0, 0.0) if at is None else values.values[at] for at in found.values)
        return fetched

    def _fed_forward(self, ffn: FeedForward, stream: Stream, live: Flags) -> Stream:
        """The dimensions that the block changes."""
        w_in, b_in, w_out, b_out = ffn.W_in, ffn.b_in, ffn.W_out, ffn.b_out
        gathered: dict[bytes, tuple[Piecewise, Rounded]] = {}
        written = {}
        for dimension in np.flatnonzero(live & (w_out.any(axis=0) | (b_out != 0))).tolist():
            neurons = np.flatnonzero(w_out[:, dimension])
            read = reads(w_in, neurons)
            if read.tobytes() not in gathered:
                gathered[read.tobytes()] = self._gather(stream[other] for other in np.flatnonzero(read).tolist())
            inputs, x = gathered[read.tobytes()]
            self._budget.sizes.allow(cells=len(inputs.values) * len(neurons))
            hidden = (x @ w_in[read][:, neurons] + Rounded.exactly(b_in[neurons])).relu()
            update = hidden @ w_out[neurons, dimension : dimension + 1] + Rounded.exactly(b_out[[dimension]])
            joint, x = self._gather([stream[dimension], _with_values(inputs, update)])
            written[dimension] = _with_values(joint, x.columns([0]) + x.columns([1]))
        return written


def _with_values(machine: Piecewise, column: Rounded) -> Piecewise:
    return machine.relabelled(zip(column.middle[:, 0].tolist(), column.radius[:, 0].tolist()))
