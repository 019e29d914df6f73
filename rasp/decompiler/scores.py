"""Reads a head's scores: which positions it prefers, and what it does on a tie.

Queries and keys from finite sets give a `Ranking`, also where a small multiple of the position breaks ties. Two other
scores are read. 2tp - p² is greatest at the position p = t, which must be a fixed way back. 2p - r(p² + 2p), with
r = 1 / (c + 1), is greatest at p = c.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from rasp.automata.tables import Codes, Undecided
from rasp.decompiler.arithmetic import SMALLEST_FACTOR, ZERO, Number, Numbers, is_power_of_two
from rasp.decompiler.cases import Table, numbered, require_few
from rasp.decompiler.flow import Stream, reads
from rasp.decompiler.forms import Facts, Form, Rational, Unknown, Whole, absolute, exactly, grain
from rasp.decompiler.offsets import Offset
from rasp.decompiler.rounding import Floats, Rounded, ranks_of, scores_of
from rasp.decompiler.worksheet import Worksheet
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Head

Vector = tuple[Number, ...]

_UNREAD = "a head's scores depend on counts or positions in a way that is not read"
_SOFT = "a softmax head gives weight to positions that are not its best"
_SLACK = 1.001  # covers products of roundings, and the rounding of the bounds themselves


@dataclass(frozen=True)
class Ranking:
    """A query is the rank of each kind of key, from 1, and the rank of the start token, or 0 if it is not seen."""

    queries: Table
    keys: Table  # of kinds
    ties: str  # "leftmost", "rightmost" or "average"

    @property
    def takes_the_last(self) -> bool:
        """Whatever the tokens are."""
        return self.ties == "rightmost" and all(len(set(ranks)) == 1 and ranks[0] for ranks, _ in self.queries.entries)


def read_scores(
    sheet: Worksheet, head: Head, mask: Mask, asking: Stream[Table], tokens: Stream[Table], start: Stream[Table] | None
) -> Ranking | Table | Form:
    """A table holds how far back the head looks, and a form is the position of a count.

    `start` is None where the start token is not seen.
    """
    asked, read = (np.flatnonzero(reads(weights)).tolist() for weights in (head.W_Q, head.W_K))
    width = head.W_Q.shape[1]

    def keys_of(x: Numbers) -> Numbers:
        keys = x @ head.W_K[read]
        powers = [form.terms[0][0] for form in (sheet.position, sheet.square(sheet.position))] if keys.forms else []
        return keys.listed("a head's keys hold", spared=powers)

    def queries_of(x: Numbers) -> Numbers:
        queries = x.columns(range(len(asked))) @ head.W_Q[asked]
        shares = [share for number in queries.forms.values() for share, _ in number.form.shares]
        position = [sheet.position.terms[0][0]] if key_numbers.forms else []
        queries = queries.listed("a head's queries hold", spared=[*shares, *position])
        if start is None:
            return queries
        return queries.beside((x.columns(range(len(asked), len(both))) @ head.W_K[read]).listed("a head's keys hold"))

    both = [asking[at] for at in asked] + ([] if start is None else [start[at] for at in read])
    key_joint, key_numbers = sheet.computed([tokens[at] for at in read], keys_of, width)
    query_joint, query_numbers = sheet.computed(both, queries_of, width)
    (keys, key_codes), (rows, query_codes) = numbered(key_numbers.rows()), numbered(query_numbers.rows())
    counts = any(number.form.shares for number in query_numbers.forms.values())
    if not counts and key_numbers.forms and any(in_powers(sheet, number)[2] for number in keys[0]):
        if len(keys) > 1 or mask.anticausal or (sheet.bos and start is None):
            raise Undecided(_UNREAD)
        cases = zip(query_codes, query_numbers.facts)
        return sheet.tabled(
            query_joint, (_offset(sheet, head, mask, rows[code], keys[0], facts) for code, facts in cases)
        )
    if query_numbers.forms:
        if len(keys) > 1 or len(rows) > 1 or rows[0][width:] != (ZERO,) * width:
            raise Undecided(_UNREAD)
        return _counted_position(sheet, head, mask, rows[0][:width], keys[0])
    start_keys, start_codes = numbered(row[width:] for row in rows) if start is not None else ([], None)
    require_few(len(rows) * (len(keys) + len(start_keys)))
    queries = _rounded([row[:width] for row in rows], sheet)
    if key_numbers.forms:
        scores, ties = _with_tie_break(sheet, head, queries, keys, start_keys)
    else:
        scores = scores_of(queries, _rounded(keys + start_keys, sheet))
        ties = "average" if head.weighting == "softmax" else head.weighting
        if head.weighting == "softmax" and _least_gap(scores) <= sheet.floats.underflow * _SLACK:
            raise Undecided(_SOFT)
    ranks = ranks_of(scores)
    of_start = np.zeros(len(rows), int) if start_codes is None else ranks[np.arange(len(rows)), len(keys) + start_codes]
    # Tokens that lose to the start token are as good as hidden.
    beaten = ranks[:, : len(keys)] < of_start[:, None] + (ties == "leftmost")
    kinds, key_kinds = numbered(map(tuple, np.where(beaten, 0, ranks[:, : len(keys)]).T.tolist()))
    asks = list(zip(zip(*kinds), of_start.tolist()))
    return Ranking(
        sheet.tabled(query_joint, (asks[code] for code in query_codes)),
        sheet.tabled(key_joint, key_kinds[key_codes].tolist()),
        ties,
    )


def in_powers(sheet: Worksheet, number: Number) -> tuple[Rational, Rational, Rational]:
    """As a + bp + cp², where p is the position as the model has it."""
    factors: dict[Unknown, Rational] = dict(number.form.terms)
    b, c = (factors.pop(form.terms[0][0], 0) for form in (sheet.position, sheet.square(sheet.position)))
    if factors or number.radius:
        raise Undecided(_UNREAD)
    return number.form.constant - b * sheet.bos, b, c


def _rounded(vectors: Sequence[Vector], sheet: Worksheet) -> Rounded:
    middle = np.array([[float(number.form.constant) for number in vector] for vector in vectors], sheet.dtype)
    return Rounded(middle, np.array([[number.radius for number in vector] for vector in vectors]))


def _least_gap(scores: Floats | Codes) -> float:
    gaps = np.diff(np.sort(scores.astype(float)))
    return float(gaps[gaps > 0].min(initial=math.inf))


def _with_tie_break(
    sheet: Worksheet, head: Head, queries: Rounded, keys: Sequence[Vector], start_keys: Sequence[Vector]
) -> tuple[Floats, str]:
    """The scores without the position's part, which must be too small to do more than order equal ones."""
    powers = np.array([[in_powers(sheet, number) for number in key] for key in (*keys, *start_keys)], object)
    constants, slopes = powers[:, :, 0], powers[0, :, 1]
    if queries.radius.any() or powers[:, :, 2].any() or (powers[: len(keys), :, 1] != slopes).any():
        raise Undecided(_UNREAD)
    last = sheet.length - 1 + sheet.bos
    asked = np.array([list(map(exactly, row)) for row in queries.middle.tolist()], object)
    tilts, scores = asked @ slopes, asked @ constants.T
    if not ((tilts > 0).all() or (tilts < 0).all()):
        raise Undecided(_UNREAD)
    mass = (abs(asked) @ (abs(constants).max(axis=0) + abs(slopes) * last)).max()
    unit = grain(asked.ravel()) * grain([*constants.ravel(), *slopes])
    gaps = (b - a - abs(tilt) * last for tilt, row in zip(tilts, scores) for a, b in pairwise(sorted(set(row))))
    lead = min([abs(tilts).min(), *gaps])
    if lead <= 0:
        raise Undecided(_UNREAD)
    _require_exact_lead(sheet, head, lead, mass, unit)
    return scores.astype(float), "rightmost" if tilts[0] > 0 else "leftmost"


def _require_exact_lead(sheet: Worksheet, head: Head, lead: Rational, mass: Rational, unit: Rational) -> None:
    """For scores whose terms are multiples of `unit`, and add up to `mass` at most."""
    if mass > unit * (1 << sheet.floats.bits) or unit < SMALLEST_FACTOR:
        raise Undecided("the rounding of the model's attention scores depends on the order of summation")
    # The scores are exact until they are divided by the root of the width, which rounds each once.
    _require_lead(sheet, head, float(lead) - 2 * _SLACK * sheet.floats.roundoff * float(mass))


def _require_lead(sheet: Worksheet, head: Head, lead: float) -> None:
    """`lead` is the least by which the best score exceeds any other, less all rounding."""
    if lead <= 0:
        raise Undecided("rounding may change which position a head attends to")
    if head.weighting == "softmax" and lead <= sheet.floats.underflow * _SLACK * head.W_Q.shape[1] ** 0.5:
        raise Undecided(_SOFT)


def _offset(sheet: Worksheet, head: Head, mask: Mask, row: Vector, key: Vector, facts: Facts) -> Offset:
    """The score is `scale` times 2tp - p², which is greatest at the position p that is nearest to the target t."""
    query, start_key, powers = row[: len(key)], row[len(key) :], [in_powers(sheet, number) for number in key]
    rise, bend = (Form.total((asked.form, power[k]) for asked, power in zip(query, powers)) for k in (1, 2))
    in_line = all(number == Number(Form(power[0])) for number, power in zip(start_key, powers))
    if any(asked.radius for asked in query) or not in_line or bend.terms or (scale := -bend.constant) <= 0:
        raise Undecided(_UNREAD)
    last = sheet.length - 1 + sheet.bos
    sizes = (absolute(a) + absolute(b) * last + absolute(c) * last**2 for a, b, c in powers)
    mass = sum(facts.magnitude(asked.form) * size for asked, size in zip(query, sizes))
    unit = grain(x for asked in query for x in asked.form.numbers) * grain(x for power in powers for x in power)
    _require_exact_lead(sheet, head, scale, mass, unit)
    target = Form.total([(rise, 1 / Fraction(2 * scale))])
    back = facts.pinned(Form.total([(sheet.position, 1), (target, -1)]))
    if not back.terms and back.constant.denominator == 1 and back.constant >= mask.strict:
        return int(back.constant)
    if facts.span(target)[1] > 0:
        raise Undecided(_UNREAD)
    return None


def _counted_position(sheet: Worksheet, head: Head, mask: Mask, query: Vector, key: Vector) -> Form:
    """The score is `scale` times 2p - (p² + 2p) / (c + 1), which is (c² - (p - c)²) / (c + 1).

    So p = c + d trails by d² / (c + 1). The share, its product, the sum and the division by the root of the width
    round once each, by a part u. Together they take at most u(6(c + 1)² + 4) of that lead away.
    """
    terms = [(asked, in_powers(sheet, read)) for asked, read in zip(query, key) if ZERO not in (asked, read)]
    terms.sort(key=lambda term: len(term[0].form.terms))
    match terms:
        case [(Number(Form(one, ()), 0), (0, rise, 0)), (Number(Form(0, [_]) as mean, 0), (0, fall, bend))] if (
            mean.shares
        ):
            [(share, weight)] = mean.shares
        case _:
            raise Undecided(_UNREAD)
    scale, position = -weight * share.total.constant * bend, share.size + -1
    fits = not share.total.terms and scale >= SMALLEST_FACTOR and one * rise == 2 * scale and fall == 2 * bend
    if not (fits and is_power_of_two(one) and _is_visible(sheet, position, mask)):
        raise Undecided(_UNREAD)
    size = share.largest_size
    kept = 1 - _SLACK * sheet.floats.roundoff * (6 * size**2 + 4)
    _require_lead(sheet, head, float(Fraction(scale, size)) * kept)
    return position


def _is_visible(sheet: Worksheet, position: Form, mask: Mask) -> bool:
    """A count of tokens is at most the position of the last of them."""
    if mask.anticausal:
        return False
    match position:
        case Form(0, [(Whole(lag=int(lag)), 1)]):
            return lag >= mask.strict
        case Form(0, [(Whole(counted=counted), 1)]) if counted:
            return mask is Mask.NONE
    facts, behind = Facts((), {}), Form.total([(sheet.position, 1), (position, -1)])
    return facts.span(position)[0] >= 0 and facts.span(behind)[0] >= mask.strict
