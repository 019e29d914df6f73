"""Constructions that give a node as a table. One whose values grow with the length needs a stated length for that."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter

from rasp.compiler.gadgets.network import shifted_label
from rasp.compiler.gadgets.neurons import every, piecewise
from rasp.compiler.ir.heads import OneHead, sequence_of
from rasp.compiler.ir.registers import LinearForm, Periodic, PositionTable, TokenFeature
from rasp.compiler.lower import choices
from rasp.compiler.lower.context import Construction, Lowering
from rasp.compiler.lower.operators import applied, possible
from rasp.compiler.lower.scores import head_for
from rasp.compiler.lower.tables import Table, combine, constant
from rasp.compiler.provenance import Purpose
from rasp.compiler.target import MAX_POSITION_TABLE, Refusal, limit_table
from rasp.graph.conditions import conjuncts
from rasp.graph.linear import linear
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Op, walk
from rasp.graph.values import in_order
from rasp.words import Atom, token_text

_TOKENS = Purpose("tokens", "tokens")
_POSITION = Purpose("position", "i")


@Construction
async def function_of_token(lowering: Lowering, node: Node) -> Table:
    """`Q_a(i) or Q_b(i)` is a column of the embedding, whatever operators it took."""
    if isinstance(node, Const):
        return constant(node.value)
    by_token = dict(zip(map(token_text, lowering.target.alphabet), lowering.values[node].by_token or ()))
    tokens = await _embedded(lowering, TokenFeature, tuple(by_token), _TOKENS)
    return combine([tokens], lambda row: by_token[str(row[0])], lowering.purpose(node))


async def _embedded(
    lowering: Lowering, feature: type[TokenFeature | Periodic | PositionTable], values: Sequence[Atom], purpose: Purpose
) -> Table:
    async def encoder(numbers: Sequence[float], label: str) -> LinearForm:
        return lowering.network.embedded(feature, numbers, label)

    async def variable() -> Table:
        return lowering.tables.variable(values, encoder)

    return await lowering.memo.get((feature, len(values)), purpose, variable)


def period(lowering: Lowering, node: Apply) -> tuple[int, Callable[[int], int]] | None:
    """For (a * i + b) % m: m, and the remainder as a function of i % m."""
    dividend, divisor = node.args[0], node.args[-1]
    if node.op is not Op.MOD or not isinstance(divisor, Const) or (dividend.kind | divisor.kind) not in Kind.WHOLE:
        return None
    modulus, terms, position = int(divisor.value), linear(lowering.graph, dividend), lowering.graph.position
    if list(terms.terms) != [position] or not 0 < modulus <= lowering.values.most_listed:
        return None
    return modulus, lambda rest: (terms.terms[position] * rest + terms.constant) % modulus


@Construction
async def periodic_feature(lowering: Lowering, node: Apply) -> Table:
    """`(2 * i + 1) % 3` is a position encoding that repeats 1, 0, 2, and so holds at any length."""
    found = period(lowering, node)
    assert found
    modulus, remainder = found
    rests = await _embedded(lowering, Periodic, range(modulus), Purpose("position", f"i % {modulus}"))
    return combine([rests], lambda row: remainder(int(row[0])), lowering.purpose(node))


@Construction
async def position_table(lowering: Lowering, root: Node) -> Table:
    """Any function of the position, such as `round(i ^ 0.5)`, is a column of `embed.table`."""
    purpose, tables = lowering.purpose(root), lowering.position_tables
    blamed = purpose if purpose.origin else lowering.network.blamed  # the bare position has no line
    lowering.target.require_length(blamed)
    limit_table(lowering.target.length, blamed, MAX_POSITION_TABLE)
    for node in walk([root], tables):
        if isinstance(node, Apply):
            tables[node] = applied(lowering, node, [tables[arg] for arg in node.args], purpose)
        elif isinstance(node, Const):
            tables[node] = constant(node.value)
        else:
            tables[node] = await _embedded(lowering, PositionTable, range(int(lowering.target.length)), _POSITION)
    return tables[root]


@Construction
async def truth_table(lowering: Lowering, node: Apply) -> Table:
    """The operator is applied to each row of its operands' tables, so `(p and q) != r` is still one table."""
    return applied(lowering, node, await operand_tables(lowering, node), lowering.purpose(node))


async def operand_tables(lowering: Lowering, node: Apply) -> list[Table]:
    return await lowering.tables.narrowed([(await lowering.table(arg), lowering.purpose(arg)) for arg in node.args])


@Construction
async def junction(lowering: Lowering, node: Apply) -> Table:
    """However long a chain of `and` or of `or`, it is one neuron: `p and q and r` is ReLU(p + q + r - 2)."""
    conjunction = node if node.op is Op.AND else lowering.graph.apply(Op.NOT, node)

    async def indicator() -> LinearForm:
        parts = [await lowering.indicator(part) for part in conjuncts(lowering.graph, conjunction)]
        return every(lowering.network, parts, negated=node.op is Op.OR)

    return lowering.tables.boolean(indicator)


@Construction
async def decision_table(lowering: Lowering, node: Apply) -> Table:
    """`T[a][b]`, or any other nest of conditionals on a few keys, is one truth table over those keys."""
    table = await choices.tabulated(lowering, await choices.tree_of(lowering, node))
    return combine([table], possible(lowering, node, itemgetter(0)), lowering.purpose(node))


@Construction
async def choice_of_codes(lowering: Lowering, node: Apply) -> Table:
    """`x if p else y if q else z` for branches of many values: each value is given a number, and gates choose one."""
    leaves = (await choices.tree_of(lowering, node)).leaves
    values = in_order({value: None for leaf in leaves for value in (await lowering.table(leaf)).values})

    async def encoder(numbers: Sequence[float], _: str) -> LinearForm:
        number_of = dict(zip(values, numbers))

        def number(value: Atom) -> float:
            return number_of.get(value, numbers[0])  # a value that no leaf has stands for a fault

        return await choices.chosen(lowering, node, lambda branch: lowering.encode(branch, number))

    return lowering.tables.variable(values, encoder)


@Construction
async def fetched_code(lowering: Lowering, node: OneHead) -> Table:
    """A head carries only the numbers that its readers ask for: one bit, if they only test the token for "a"."""
    source = sequence_of(node.value)
    assert isinstance(node.default, Const)
    default = node.default.value
    values = in_order(dict.fromkeys([*(await lowering.table(source)).values, default]))

    async def encoder(numbers: Sequence[float], label: str) -> LinearForm:
        number_of = dict(zip(values, numbers))
        offset = number_of[default]  # a head that finds nothing gives 0
        carried = await lowering.encode(source, lambda value: number_of[value] - offset)
        return (
            lowering.network.read(await head_for(lowering, node.rule), carried, shifted_label(label, offset)) + offset
        )

    return lowering.tables.variable(values, encoder)


@Construction
async def table_of_integer(lowering: Lowering, node: Node) -> Table:
    """Any function of an integer, such as `2 ^ c`, takes a neuron wherever its slope changes."""
    listed = lowering.values[node].values
    if listed is not None:
        points: Sequence[int] = sorted({int(value) for value in listed})
    else:
        if not lowering.values[node].finite:
            lowering.target.require_length(lowering.purpose(node))
        low, high = lowering.simplifier.bounds(node)
        limit_table(high - low + 1, lowering.purpose(node))
        points = range(int(low), int(high) + 1)

    async def encoder(numbers: Sequence[float], label: str) -> LinearForm:
        return piecewise(lowering.network, await lowering.integer(node), points, numbers, label)

    return lowering.tables.variable(points, encoder)


@Construction
async def table_of_quotient(lowering: Lowering, node: Attend) -> Table:
    """A mean of integers is the float nearest to their sum over their count, so `mean ^ 2` is a table of those two."""
    purpose = lowering.purpose(node)
    if node not in lowering.form.quotients:
        raise Refusal(
            f"`{purpose.name}` is a {node.reducer} of reals, whose last digits depend on the order of adding,"
            " so nothing exact can be computed from it",
            purpose.origin,
            hint="`round` the values first (scale them up if need be), or make this the output",
        )
    operands = [(await lowering.table(part), lowering.purpose(part)) for part in lowering.form.quotients[node]]
    divided = possible(lowering, node, lambda row: int(row[0]) / int(row[1]) if row[1] else None)
    return combine(await lowering.tables.narrowed(operands), divided, purpose)
