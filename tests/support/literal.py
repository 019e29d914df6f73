"""The meaning of a graph, read off its definition: plain Python, every pair (i, j), nothing from the interpreter."""

import math
from fractions import Fraction

from rasp.graph.nodes import Apply, Attend, Const, Key, Op, Position, Reducer, Token, walk, walk_pairwise
from rasp.graph.operators import Fault, evaluate


def literal_run(built, word, output=None):
    """The output on a list of tokens, or a string of one-character tokens. None stands for a fault."""
    symbols = {str(symbol): symbol for symbol in built.alphabet or ()}
    node = built.select(output).node
    return literal_values([node], [symbols.get(str(token), token) for token in word], built.token_carriers)[node]


def literal_values(roots, tokens, may_mix=(), given=()):
    """A list of values for every sequence under `roots`. Those in `given` are taken from there, and not computed."""
    values = dict(given)
    positions = range(len(tokens))
    for node in walk(roots, set(values)):
        if node.pairwise:
            continue
        if isinstance(node, Token):
            values[node] = list(tokens)
            continue
        if isinstance(node, Position):
            row = list(positions)
        elif isinstance(node, Const):
            row = [node.value for _ in positions]
        elif isinstance(node, Attend):
            row = [_attend(node, values, i, positions) for i in positions]
        else:
            row = [_operate(node, [values[arg][i] for arg in node.args]) for i in positions]
        mixed = len({isinstance(value, str) for value in row if value is not None}) > 1
        values[node] = [None for _ in row] if mixed and node not in may_mix else row
    return values


def literal_row(root, values, i, js):
    """A pairwise expression at i and each of `js`."""
    done = {}
    for node in walk_pairwise(root):
        if isinstance(node, Key):
            done[node] = [values[node.sequence][j] for j in js]
        elif isinstance(node, Apply) and node.pairwise:
            done[node] = [_operate(node, args) for args in zip(*(done[arg] for arg in node.args))]
        else:
            done[node] = [values[node][i] for _ in js]
    return done[root]


def _operate(node, args):
    if node.op is Op.IF:
        return None if args[0] is None else args[1] if args[0] else args[2]
    if node.op is Op.AND and not node.strict and False in args:
        return False
    if node.op is Op.OR and not node.strict and True in args:
        return True
    if None in args:
        return None
    try:
        return evaluate(node.op, args, node.table)
    except Fault:
        return None


def _attend(node, values, i, positions):
    conditions = literal_row(node.condition, values, i, positions)
    if None in conditions:
        return None
    items = literal_row(node.value, values, i, [j for j in positions if conditions[j]])
    if not items:
        return values[node.default][i]
    match node.reducer:
        case Reducer.EXISTS:
            return True
        case Reducer.COUNT:
            return len(items)
        case Reducer.LEFTMOST:
            return items[0]
        case Reducer.RIGHTMOST:
            return items[-1]
        case Reducer.MEAN if len(items) == 1:
            return items[0]
    if None in items:
        return None
    if node.reducer in (Reducer.MAX, Reducer.MIN):
        if any(item != item for item in items):
            return math.nan
        best = max if node.reducer is Reducer.MAX else min
        return best(reversed(items), key=lambda item: (isinstance(item, str), item))
    if any(isinstance(item, str) for item in items):
        return None
    if not any(isinstance(item, float) for item in items):
        return sum(items) if node.reducer is Reducer.SUM else _float(Fraction(sum(items), len(items)))
    endless = [item for item in items if isinstance(item, float) and not math.isfinite(item)]
    total = sum(endless) if endless else _float(sum(map(Fraction, items)))
    return total if node.reducer is Reducer.SUM else total / len(items)


def _float(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf
