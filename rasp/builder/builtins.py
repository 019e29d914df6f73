"""The predefined names that RASP itself cannot express. The rest are in stdlib/classic.rasp."""

from __future__ import annotations

from functools import partial, reduce

from rasp.builder.attention import aggregate, select
from rasp.builder.operators import apply
from rasp.builder.site import Site
from rasp.builder.values import Builtin, Sop, Value, noun
from rasp.graph.graph import Graph
from rasp.graph.nodes import Op

_CONVERTED_TOKENS = {"tokens_str": Op.STR, "tokens_int": Op.INT, "tokens_float": Op.FLOAT, "tokens_bool": Op.TRUTH}
NEVER_BOUND = frozenset(
    {"True", "False", "indices", "out", "get", "len", "range", "zip", "tokens_asis", *_CONVERTED_TOKENS}
)


def _range(site: Site, *bounds: Value) -> list[int]:
    if not all(isinstance(bound, int) for bound in bounds):
        hint = "lists are made before there is an input" if any(isinstance(b, Sop) for b in bounds) else None
        raise site.error("`range` takes integers", hint)
    if bounds[2:] == (0,):
        raise site.error("the step of `range` is 0")
    numbers = range(*bounds)
    size = -((numbers.start - numbers.stop) // numbers.step)  # len() overflows
    site.allocate(size * (1 + max(abs(numbers.start), abs(numbers.stop)).bit_length() // 64))
    return list(numbers)


def _zip(site: Site, *lists: Value) -> list[list[Value]]:
    if not all(isinstance(items, list) for items in lists):
        raise site.error("`zip` takes lists")
    if len(set(map(len, lists))) > 1:
        raise site.error(f"`zip` takes lists of equal length, not of {' and '.join(str(len(x)) for x in lists)} items")
    for _ in range(len(lists) + 2):  # a row costs about as much as two items more
        site.allocate(len(lists[0]))
    return [list(row) for row in zip(*lists)]


def _len(site: Site, value: Value) -> int:
    if not isinstance(value, list | dict | str):
        hint = "the length of the input is `length`" if isinstance(value, Sop) else None
        raise site.error(f"`len` takes a list, a dict or a string, not {noun(value)}", hint)
    return len(value)


def _extreme(op: Op, site: Site, *values: Value) -> Value:
    if len(values) == 1:
        if not isinstance(values[0], list) or not values[0]:
            hint = f"over the positions, write `{op} [True] s(j) : default`"
            raise site.error(f"`{op}` takes two or more values, or a list that is not empty", hint)
        values = tuple(values[0])
        site.workshop.budget.steps += len(values)
    if any(isinstance(value, list) for value in values):
        raise site.error(f"`{op}` does not compare lists")
    return reduce(partial(apply, site, op), values)


_FUNCTIONS = [
    Builtin("select", ["keys", "queries", "comparison"], 3, select),
    Builtin("aggregate", ["selector", "values", "default"], 2, aggregate),
    Builtin("round", ["value"], 1, lambda site, value: apply(site, Op.ROUND, value)),
    Builtin("indicator", ["value"], 1, lambda site, value: apply(site, Op.INDICATOR, value)),
    Builtin("range", ["start", "stop", "step"], 1, _range),
    Builtin("len", ["list"], 1, _len),
    Builtin("zip", ["list", "..."], 1, _zip),
    Builtin("min", ["a", "b", "..."], 1, partial(_extreme, Op.MIN)),
    Builtin("max", ["a", "b", "..."], 1, partial(_extreme, Op.MAX)),
]


def builtins(graph: Graph) -> dict[str, Value]:
    tokens = {name: Sop(graph.apply(op, graph.token)) for name, op in _CONVERTED_TOKENS.items()}
    return {
        "True": True,
        "False": False,
        "indices": Sop(graph.position),
        "tokens": tokens["tokens_str"],
        "tokens_asis": Sop(graph.token),
        **tokens,
        **{function.name: function for function in _FUNCTIONS},
    }
