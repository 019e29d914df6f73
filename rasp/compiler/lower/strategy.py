"""The one choice of construction: `choose` names it for a node of the head form, in the shape that a reader wants.

Whatever has few values is a truth table, since tables fuse and cost no layer of their own. Integers that grow with the
word are numbers, and take the arithmetic whose size does not. What has neither is a table by value or by position, for
which the user must state a length. Any shape can be made from a table, and a table from an integer.
"""

from __future__ import annotations

import math

from rasp.compiler.ir.heads import OneHead
from rasp.compiler.ir.simplify import TABLED_DIVISIONS
from rasp.compiler.lower import choices, comparisons, finite, integers, reals, squares
from rasp.compiler.lower.context import Construction, Lowering, Shape
from rasp.compiler.lower.shallow import ShallowTables
from rasp.compiler.lower.sizes import WIDEST, centred, spread, stride, width
from rasp.compiler.lower.tables import fusible
from rasp.compiler.target import MAX_TABLE_CELLS
from rasp.graph.linear import linear
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Op, Position, Reducer, walk
from rasp.graph.operators import COMPARISONS

_NARROW = 16  # the width up to which neurons beat lookups, in a model that has a start token anyway
_LARGE_TABLE = 1024  # rows, past which comparisons and conditionals have better constructions
_DENSE_RANGE = 1 << 14  # integers, up to which a result is computed as a number before it is tabulated
# Rows, up to which an operator on integers is a truth table.
_SMALL_TABLE = {Op.MUL: 1 << 10, Op.IF: 256, Op.MIN: 256, Op.MAX: 256} | dict.fromkeys(
    (Op.FLOORDIV, Op.MOD), TABLED_DIVISIONS
)


async def choose(lowering: Lowering, node: Node, shape: Shape) -> Construction:
    match shape:
        case Shape.TABLE:
            return await _as_table(lowering, node)
        case Shape.INTEGER:
            return await _as_integer(lowering, node)
        case Shape.SQUARE:
            return _as_square(lowering, node)
        case Shape.REAL:
            return await _as_real(lowering, node)


async def _as_table(lowering: Lowering, node: Node) -> Construction:
    facts = lowering.values[node]
    if isinstance(node, Const) or facts.by_token is not None:
        return finite.function_of_token
    by_position = _needs_position_table(lowering, node)
    if by_position or (by_position is not None and facts.values is None):
        return finite.position_table
    if isinstance(node, OneHead) and node.fetches:
        return finite.table_of_integer if facts.values is None and node.kind in Kind.WHOLE else finite.fetched_code
    if isinstance(node, Attend):
        return finite.table_of_integer if node.reducer is Reducer.COUNT else finite.table_of_quotient
    assert isinstance(node, Apply)
    if finite.period(lowering, node):
        return finite.periodic_feature
    if node.op in COMPARISONS and _on_integers(node) and not await _is_small_sum(lowering, node):
        return comparisons.compare_counts if comparisons.counted_mask(lowering, node) else comparisons.compare_integers
    if nested := await _nested_choice(lowering, node):
        return nested
    if await _better_as_number(lowering, node):
        low, high = lowering.simplifier.bounds(node)
        if facts.values is not None or high - low < _DENSE_RANGE:
            return finite.table_of_integer
    if node.op in (Op.AND, Op.OR) and await _is_long_chain(lowering, node):
        lowering.junctions.add(node)
        return finite.junction
    if node.op in COMPARISONS or node.op is Op.IF:
        tables = await finite.operand_tables(lowering, node)
        if not fusible(tables) and math.prod(len(table.values) for table in tables) > _LARGE_TABLE:
            return finite.choice_of_codes if node.op is Op.IF else comparisons.compare_ranks
    return finite.truth_table


async def _as_integer(lowering: Lowering, node: Node) -> Construction:
    if isinstance(node, Position):
        return integers.position
    if isinstance(node, OneHead) and node.reducer is Reducer.COUNT:
        return integers.count_as_integer
    if isinstance(node, OneHead) and not lowering.simplifier.listed(node):
        return integers.fetched_integer
    if isinstance(node, Const):
        return integers.linear_sum
    if isinstance(node, Apply) and not _needs_position_table(lowering, node):
        if _is_linear(lowering, node):
            return integers.linear_sum
        if await _nested_choice(lowering, node):
            return integers.integer_of_table
        if construction := await _better_as_number(lowering, node):
            return construction
    return integers.integer_of_table


def _as_square(lowering: Lowering, node: Node) -> Construction:
    values, listed = lowering.values, lowering.simplifier.listed
    if isinstance(node, Position) or (isinstance(node, OneHead) and node.reducer is Reducer.COUNT):
        return squares.square_of_position
    terms = list(linear(lowering.graph, node).terms)
    term = terms[0] if len(terms) == 1 else node
    if term is not node and (listed(term) or stride(values[term].range) <= stride(values[node].range)):
        return squares.square_of_multiple
    if listed(node) or _needs_position_table(lowering, node) or stride(centred(lowering, node)[0]) > WIDEST:
        return squares.square_of_table
    return squares.square_by_lookup


async def _as_real(lowering: Lowering, node: Node) -> Construction:
    listed = lowering.values[node].values
    long_sum = isinstance(node, Apply) and node.op in (Op.ADD, Op.SUB) and len(listed or ()) > reals.FEW_VALUES
    if listed is not None and not long_sum:
        return reals.real_of_table
    if isinstance(node, OneHead):
        return reals.real_from_head
    if not (isinstance(node, Apply) and all(lowering.values[arg].kind in Kind.NUMBER for arg in node.args)):
        return reals.approximation if node in lowering.form.approximations else reals.real_of_table
    if node.op in (Op.FLOAT, Op.NEG, Op.ADD, Op.SUB) or reals.constant_factor(node):
        return reals.linear_real
    if _needs_position_table(lowering, node) is not None and lowering.target.length_stated:
        return reals.real_of_table
    if node.op in (Op.IF, Op.MIN, Op.MAX):
        return reals.real_of_table if await _nested_choice(lowering, node) else reals.choice_of_reals
    if node in lowering.form.approximations:
        return reals.approximation
    if node in lowering.form.between_reals:
        return reals.product_of_reals if node.op is Op.MUL else reals.reciprocal_of_real
    if node.op is Op.MUL:
        factor = reals.factors(lowering, node)[0]
        wide = factor.kind in Kind.WHOLE and not lowering.simplifier.listed(factor)
        return reals.real_times_integer if wide else reals.real_times_table
    return reals.real_times_table if node.op is Op.DIV and not isinstance(node.args[0], Const) else reals.real_of_table


async def _nested_choice(lowering: Lowering, node: Apply) -> Construction | None:
    """The table for conditionals inside conditionals, if their leaves are tables and not numbers."""
    if node.op is not Op.IF or len((tree := await choices.tree_of(lowering, node)).forks) == 1:
        return None
    for leaf in tree.leaves:
        if not lowering.simplifier.listed(leaf) or (
            isinstance(leaf, Apply) and await _better_as_number(lowering, leaf)
        ):
            return None
    tables = [await lowering.table(part) for part in tree.parts]
    # The table is built if it has few neurons, or at most twice as many as the gates would have.
    small = fusible(tables) or fusible(tables, 2 * len(tree.leaves), MAX_TABLE_CELLS)
    return finite.decision_table if small else finite.choice_of_codes


async def _better_as_number(lowering: Lowering, node: Apply) -> Construction | None:
    """The arithmetic for an operator on integers, if it has some and its truth table would be large."""
    if not _on_integers(node) or finite.period(lowering, node):
        return None
    if _is_linear(lowering, node):
        return None if await _is_small_sum(lowering, node) else integers.linear_sum
    rows = math.prod(len(lowering.values[arg].values or ()) or math.inf for arg in node.args)
    if rows <= _SMALL_TABLE.get(node.op, math.inf):
        return None
    return _arithmetic(lowering, node, lowering.target.length if lowering.target.length_stated else math.inf)


def _arithmetic(lowering: Lowering, node: Apply, length: float) -> Construction | None:
    """The construction for an operator on integers, if it has one that stays small on words up to that length."""
    match node.op:
        case Op.ADD | Op.SUB | Op.NEG:
            return integers.linear_sum
        case Op.IF | Op.MIN | Op.MAX:
            return integers.choice_of_integers
        case Op.MUL:
            return _product(lowering, node, length)
        case Op.FLOORDIV | Op.MOD if lowering.simplifier.bounds(node.args[1])[0] > 0:
            quotient = _quotient(lowering, node, length)
            return quotient and (integers.remainder if node.op is Op.MOD else quotient)
    return None


def _product(lowering: Lowering, node: Apply, length: float) -> Construction | None:
    by_squares = max(stride(lowering.values[arg].range) for arg in node.args) <= WIDEST
    if not by_squares and width(lowering, node, length) > WIDEST:
        return None
    if node.args[0] is node.args[1] or (by_squares and _prefers_lookup(lowering, node)):
        return integers.product_by_squares
    narrowest = min(spread(lowering, arg, lowering.target.length) for arg in node.args)
    sparse = any(0 < 2 * len(lowering.values[arg].values or ()) <= narrowest for arg in node.args)
    return integers.product_by_cases if sparse else integers.product_by_levels


def _quotient(lowering: Lowering, node: Apply, length: float) -> Construction | None:
    dividend, divisor = node.args
    if _prefers_lookup(lowering, node):
        if isinstance(divisor, Const):
            if stride(centred(lowering, dividend, int(divisor.value))[0]) <= WIDEST * int(divisor.value):
                return integers.quotient_by_constant
        elif stride(lowering.values[lowering.graph.apply(Op.FLOORDIV, *node.args)].range) == 1:
            return integers.quotient_by_lookup
    return integers.quotient_by_steps if width(lowering, node, length) <= WIDEST else None


def _prefers_lookup(lowering: Lowering, node: Apply) -> bool:
    """A lookup brings in a start token and limits the length, so without one, neurons go as far as they can."""
    return width(lowering, node, math.inf) > (_NARROW if lowering.target.start else WIDEST)


def _needs_position_table(lowering: Lowering, root: Node) -> bool | None:
    """Whether a function of the position alone has a step with no other construction. None for any other node."""
    known = lowering.needs_position_table
    for node in walk([root], known) if root not in known else ():
        parts = [known[part] for part in node.inputs]
        if not isinstance(node, Apply) or None in parts:
            known[node] = False if isinstance(node, Position | Const) else None
        elif any(parts) or all(map(lowering.simplifier.listed, node.args)):
            known[node] = any(parts)
        else:
            known[node] = not (_on_integers(node) and (node.op in COMPARISONS or _arithmetic(lowering, node, math.inf)))
    return known[root]


async def _is_long_chain(lowering: Lowering, node: Apply) -> bool:
    """Whether an `and` or an `or` is better as one neuron on all its parts than as a truth table."""
    operands = [(await lowering.table(arg), lowering.purpose(arg)) for arg in node.args]
    if not isinstance(lowering.tables, ShallowTables):
        return not fusible([table for table, _ in operands])
    # A table would have to wait for the neuron of a shorter chain that ends in the same layer.
    shorter = (arg for arg in node.args if arg in lowering.junctions and isinstance(arg, Apply) and arg.op is node.op)
    continues = any(lowering.depth(arg) == lowering.depth(node) for arg in shorter)
    return continues or not await lowering.tables.fuses(operands)


def _on_integers(node: Apply) -> bool:
    return all(arg.kind in Kind.WHOLE for arg in node.args)


def _is_linear(lowering: Lowering, node: Apply) -> bool:
    return node not in linear(lowering.graph, node).terms


async def _is_small_sum(lowering: Lowering, node: Apply) -> bool:
    """Whether its arguments are sums of so few finite terms that one truth table serves, as for `p + q > 1`."""
    terms = [term for arg in node.args for term in linear(lowering.graph, arg).terms]
    listed = all(map(lowering.simplifier.listed, [*node.args, *terms]))
    return listed and fusible([await lowering.table(term) for term in terms])
