"""What a head brings back from a fixed number of positions before, written as `crasp` with `local` writes it.

A test moves back as `exists [j == i - 2]`, and a count as `count [j <= i - 2]`. Where the word has no such position,
the head takes the nearest that it has: the start token, or else the first token.
"""

from __future__ import annotations

from rasp.automata.tables import Undecided
from rasp.decompiler.arithmetic import ZERO, Number
from rasp.decompiler.cases import BOOLEANS, Joint, Table, numbered
from rasp.decompiler.forms import Facts, Form, Unknown, Whole
from rasp.decompiler.worksheet import Worksheet
from rasp.graph.nodes import Node, Op, Reducer
from rasp.transformer.masks import Mask

# How far back a head looks, or None for as far as it can.
Offset = int | None


def at_offsets(sheet: Worksheet, mask: Mask, offsets: Table, value: Table, at_start: Table) -> Table:
    wanted = dict.fromkeys(offsets.entries if sheet.bos else [*offsets.entries, None])
    sources = {offset: _moved(sheet, value, offset) for offset in wanted if offset is not None or not sheet.bos}
    sources.setdefault(None, at_start)
    token = sheet.position + -sheet.bos

    def numbers(joint: Joint, facts: list[Facts]) -> list[Number]:
        held: dict[Offset, list[Number]] = {offset: table.in_cases(joint) for offset, table in sources.items()}

        def number(row: int, offset: Offset) -> Number:
            if offset is not None and facts[row].is_positive(token + -offset, or_zero=True):
                return held[offset][row]
            return held[None][row] if sheet.bos or not mask.strict or facts[row].is_positive(token) else ZERO

        sheet.spend(len(facts))
        return [number(row, offset) for row, offset in enumerate(offsets.in_cases(joint))]

    note = "found", f"What {sheet.place} brings back."
    return sheet.tabled(*sheet.settled([offsets, *sources.values()], numbers), note)


def _moved(sheet: Worksheet, table: Table, offset: Offset) -> Table:
    """It means nothing where there is no token that far back."""
    distinct: list[Number] = numbered(table.entries)[0]
    entries = [
        number._replace(
            form=Form.total(((_moved_whole(sheet, x, offset), k) for x, k in number.form.terms), number.form.constant)
        )
        for number in distinct
    ]
    if len(distinct) == 1:
        return Table(None, entries)
    values = BOOLEANS if len(distinct) == 2 else range(len(distinct))
    if values is BOOLEANS and distinct[1] == ZERO:
        distinct, entries = distinct[::-1], entries[::-1]
    node = sheet.graph.const(values[0])
    for code, number in list(enumerate(distinct))[1:]:
        holds = sheet.written(table.coding(number.__eq__), BOOLEANS)
        node = sheet.chosen(_holds_at(sheet, holds, offset), sheet.graph.const(values[code]), node)
    place = "the first token" if offset is None else f"the position {offset} before"
    name = "first" if offset is None else f"back{offset}"
    return Table(sheet.variable(sheet.note(node, name, f"What {sheet.place} reads at {place}."), values), entries)


def _holds_at(sheet: Worksheet, test: Node, offset: Offset) -> Node:
    graph = sheet.graph
    if offset == 0:
        return test
    place = graph.const(0) if offset is None else sheet.apply(Op.SUB, graph.position, offset)
    there = graph.all_of([sheet.apply(Op.EQ, graph.key(graph.position), place), graph.key(test)])
    return sheet.attend(Reducer.EXISTS, Mask.UP_TO, there)


def _moved_whole(sheet: Worksheet, unknown: Unknown, offset: Offset) -> Form:
    graph = sheet.graph
    if isinstance(unknown, Whole) and unknown.node is graph.position:
        return Form() if offset is None else Form.of(unknown) + -offset
    if not isinstance(unknown, Whole) or unknown.counted is None or unknown.lag is None:
        raise Undecided("a head fetches a mean, a square, or a count that is not of the past")
    if offset is not None:
        return sheet.count_before(unknown.lag + offset, unknown.counted)
    first = graph.all_of([sheet.apply(Op.EQ, graph.position, 0), unknown.counted])
    return Form() if unknown.lag else sheet.count(Mask.UP_TO, first)
