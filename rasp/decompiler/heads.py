"""What a head brings back, as tables.

A head that takes one position becomes `leftmost` or `rightmost`, once for each rank of its keys, the best first. One
that averages gives a constant where its best positions agree, and otherwise a share of two counts. The start token is
no position of a program, so what it offers is the default, or the constant in a count.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from rasp.automata.tables import Undecided
from rasp.decompiler.arithmetic import SMALLEST_FACTOR, ZERO, Number, Numbers
from rasp.decompiler.cases import BOOLEANS, Coding, Joint, Table, Variable, numbered
from rasp.decompiler.flow import Stream, reads
from rasp.decompiler.forms import Facts, Form, absolute, grain
from rasp.decompiler.offsets import at_offsets
from rasp.decompiler.scores import Ranking, in_powers, read_scores
from rasp.decompiler.worksheet import Worksheet
from rasp.graph.nodes import Attend, Reducer
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Head
from rasp.words import Atom

_NOTHING = Table(None, [ZERO])
_Query = tuple[tuple[int, ...], int]


def fetched(
    sheet: Worksheet, head: Head, columns: Sequence[int], streams: Sequence[Stream[Table]], by_start: bool
) -> Stream[Table]:
    """By column of the head's values. `streams` are the tokens' and, if there is one, the start token's."""
    sees_start = len(streams) > 1 and (not head.mask.strict if by_start else not head.mask.anticausal)
    tokens, start = streams[0], streams[1] if sees_start else None

    def values(stream: Stream[Table] | None, finite: bool) -> list[Table]:
        return [_NOTHING if stream is None else _value(sheet, head, column, stream, finite) for column in columns]

    if by_start and head.mask.causal:
        return dict(zip(columns, values(start, finite=False)))
    mask = Mask.NONE if by_start else head.mask
    scores = read_scores(sheet, head, mask, streams[by_start], tokens, start)
    if isinstance(scores, Ranking) and sheet.prefers_crasp and mask is Mask.BEFORE and scores.takes_the_last:
        scores = Table(None, [1])
    finite = isinstance(scores, Ranking)
    offers = list(zip(values(tokens, finite), values(start, finite)))
    if isinstance(scores, Table):
        return dict(zip(columns, (at_offsets(sheet, mask, scores, *offer) for offer in offers)))
    if isinstance(scores, Form):
        return dict(zip(columns, (_at_position(sheet, scores, *offer) for offer in offers)))
    if scores.ties == "average":
        return dict(zip(columns, (_averaged(sheet, mask, scores, *offer) for offer in offers)))
    by_variable: dict[Variable | None, dict[int, tuple[Table, Table]]] = {}
    for column, offer in zip(columns, offers):
        by_variable.setdefault(offer[0].variable, {})[column] = offer
    picks = (zip(group, _picked(sheet, mask, scores, list(group.values()))) for group in by_variable.values())
    return {column: table for pick in picks for column, table in pick}


def _value(sheet: Worksheet, head: Head, column: int, stream: Stream[Table], finite: bool) -> Table:
    read = np.flatnonzero(reads(head.W_V, [column])).tolist()

    def step(x: Numbers) -> Numbers:
        value = x @ head.W_V[read][:, [column]]
        return value.listed("a head's values hold") if finite else value

    return sheet.column([stream[at] for at in read], step, None)


def _at_position(sheet: Worksheet, position: Form, value: Table, at_start: Table) -> Table:
    constant, slope, bend = in_powers(sheet, value.entries[0])
    if value.variable or list(at_start.entries) != [Number(Form(constant))]:
        raise Undecided("a head reads more than the position itself at the position that equals a count")
    square = sheet.square(position) if bend else Form()
    return Table(None, [Number(Form.total([(position, slope), (square, bend)], constant))])


def _offered(sheet: Worksheet, keys: Table, value: Table) -> tuple[Joint, list[tuple[int, Any]]]:
    """The kind of key and the value in each case."""
    own = [table.variable for table in (keys, value) if table.variable]
    joint = sheet.joint([*own, *(parent for part in own if part.values is not BOOLEANS for parent in part.parents)])
    return joint, list(zip(keys.in_cases(joint), value.in_cases(joint)))


def _averaged(sheet: Worksheet, mask: Mask, ranking: Ranking, value: Table, at_start: Table) -> Table:
    offers: list[tuple[int, Number]]
    joint, offers = _offered(sheet, ranking.keys, value)

    @cache
    def count(ranks: tuple[int, ...], rank: int, wanted: Number | None = None) -> Form:
        codes = np.array([ranks[kind] == rank and wanted in (None, number) for kind, number in offers], int)
        return sheet.count(mask, sheet.written(Coding(joint, codes), BOOLEANS))

    def mean(facts: Facts, query: _Query, start: Number) -> Number:
        ranks, start_rank = query
        for rank in sorted({*ranks, start_rank} - {0}, reverse=True):
            with_start = rank == start_rank
            numbers = list(dict.fromkeys(number for kind, number in offers if ranks[kind] == rank))
            # A head that sees some token, and none of a better rank, sees one of the worst.
            certain = with_start or (rank == min(ranks) and not mask.strict)
            if certain or facts.is_positive(count(ranks, rank)):
                held = numbers + [start] * with_start
                _require_exact_sum(sheet, held)
                if len(set(held)) <= 1:
                    return held[0] if held else ZERO
                parts = [(count(ranks, rank, x), x.form.constant) for x in numbers if x != ZERO]
                total = Form.total(parts, start.form.constant * with_start)
                return Number(sheet.share(total, count(ranks, rank) + with_start, [x.form.constant for x in held]))
        return ZERO

    def means(cases: Joint, facts: list[Facts]) -> list[Number]:
        sheet.spend(len(facts))
        return list(map(mean, facts, ranking.queries.in_cases(cases), at_start.in_cases(cases)))

    return sheet.tabled(
        *sheet.settled([ranking.queries, at_start], means), ("mean", f"What {sheet.place} brings back.")
    )


def _require_exact_sum(sheet: Worksheet, numbers: Sequence[Number]) -> None:
    values, most, limit = [number.form.constant for number in numbers], sheet.length + sheet.bos, 1 << sheet.floats.bits
    unit = grain(values) if any(values) else 1
    rounded = any(number.radius for number in numbers) or unit < SMALLEST_FACTOR
    if rounded or most > limit or most * max(map(absolute, values), default=0) > unit * limit:
        raise Undecided("the sum in an averaging head may be rounded")


def _picked(sheet: Worksheet, mask: Mask, ranking: Ranking, offers: Sequence[tuple[Table, Table]]) -> list[Table]:
    """For columns whose values are tables over one variable. One attention serves them all."""
    source = Table(offers[0][0].variable, list(zip(*(value.entries for value, _ in offers))))
    # Where no token wins, the head holds what the start token offers, or 0.
    fallback = None if any(start.variable for _, start in offers) else tuple(start.entries[0] for _, start in offers)
    contents = numbered([fallback, *source.entries])[0]
    labels = _labels(source, contents)
    code_of = {content: code for code, content in enumerate(contents)}
    value = sheet.graph.key(sheet.written(source.coding(code_of.__getitem__), labels))
    held = set(_offered(sheet, ranking.keys, source)[1])

    @cache
    def levels(query: _Query) -> list[int]:
        """For each kind of key, how many ranks are better than its own, or -1 if it never wins."""
        better = {rank: place for place, rank in enumerate(sorted(set(query[0]) - {0}, reverse=True))}
        better = {rank: min(place, 1) for rank, place in better.items()} if sheet.best_rank_only else better
        return [better.get(rank, -1) for rank in query[0]]

    rows = numbered(map(tuple, map(levels, ranking.queries.entries)))[0]
    places = {row: place for place, row in enumerate(rows)}
    queries, keys = ranking.queries.coding(lambda query: places[tuple(levels(query))]), ranking.keys.coding(int)
    at_j = [Variable(sheet.graph.key(variable.node), variable.values) for variable in keys.joint.variables]
    pairs = queries.joint.times(replace(keys.joint, variables=at_j))
    level_of = np.array(rows)[queries.codes][:, keys.codes].ravel()
    sheet.has_lesser_ranks |= bool(level_of.max() > 1)
    node = sheet.graph.const(labels[0])
    for level in reversed(range(level_of.max() + 1)):
        if node.inputs:
            sheet.note(node, "fallback", f"What {sheet.place} takes where it finds no better key.")
        # Keys of a better level may pass too: this attention counts only where there are none.
        matters = (level_of >= level) | (level_of < 0)
        test = Coding(replace(pairs, cases=pairs.cases[matters]), (level_of[matters] == level).astype(int))
        condition = sheet.written(test, BOOLEANS)
        kinds = (np.array(rows) == level).any(axis=0)
        found = {code_of[content] for kind, content in held if kinds[kind]}
        if len(found) == 1:
            exists = sheet.attend(Reducer.EXISTS, mask, condition)
            node = sheet.chosen(exists, sheet.graph.const(labels[found.pop()]), node)
        else:
            node = sheet.attend(Reducer(ranking.ties), mask, condition, value, node)
    name = "seen" if isinstance(node, Attend) and node.reducer is Reducer.EXISTS else "found"
    variable = sheet.variable(sheet.note(node, name, f"What {sheet.place} brings back."), labels)

    def content(column: int, joint: Joint, _: object) -> list[Number]:
        start = offers[column][1]
        cases = zip(joint.codes(variable).tolist(), joint.codes(start.variable).tolist())
        return [contents[code][column] if code else start.entries[other] for code, other in cases]

    results = (
        sheet.settled([Table(variable, labels), start], partial(content, at)) for at, (_, start) in enumerate(offers)
    )
    return [sheet.tabled(*result) for result in results]


def _labels(source: Table, contents: Sequence[object]) -> Sequence[Atom]:
    """A value for each content. The first content is what stands in where no token wins."""
    if len(contents) == 2:
        return BOOLEANS
    variable = source.variable
    if variable and isinstance(variable.values[0], str):
        # A token stands for the tokens that offer the same.
        tokens = dict(zip(reversed(source.entries), reversed(variable.values)))
        none = "-" * (1 + max((len(str(token)) for token in variable.values if set(str(token)) == {"-"}), default=0))
        return [tokens.get(content, none) for content in contents]
    return range(len(contents))
