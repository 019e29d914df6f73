"""The predefined names that RASP itself cannot express. The rest are in stdlib/classic.rasp."""

from __future__ import annotations

from functools import partial, reduce

from rasp.builder.attention import aggregate, select
from rasp.builder.containers import binary
from rasp.builder.operators import apply
from rasp.builder.site import SyntaxSite
from rasp.builder.values import Builtin, Sop, Value, is_atom, noun
from rasp.errors import Origin, RaspError
from rasp.graph.graph import Graph
from rasp.graph.nodes import Op

_CONVERTED_TOKENS = {"tokens_str": Op.STR, "tokens_int": Op.INT, "tokens_float": Op.FLOAT, "tokens_bool": Op.TRUTH}
OUT = "out"  # the value of the statement before, until a sequence is given that name
LAST_VALUE = "<out>"  # where a scope keeps that value
NEVER_BOUND = frozenset(
    {"True", "False", "indices", "tokens_asis", *_CONVERTED_TOKENS}
    | {OUT, "get", "len", "range", "zip", "round", "indicator"}
)


def _range(site: SyntaxSite, *bounds: Value) -> list[int]:
    if not all(isinstance(bound, int) for bound in bounds):
        hint = "lists are made before there is an input" if any(isinstance(b, Sop) for b in bounds) else None
        other = next(bound for bound in bounds if not isinstance(bound, int))
        if isinstance(other, float):
            raise site.error(f"`range` takes integers, not {other}", "`//` and `round` give integers")
        raise site.error(f"`range` takes integers, not {noun(other)}", hint)
    if bounds[2:] == (0,):
        raise site.error("the step of `range` is 0")
    numbers = range(*bounds)
    size = -((numbers.start - numbers.stop) // numbers.step)  # len() overflows
    site.allocate(size * (1 + max(abs(numbers.start), abs(numbers.stop)).bit_length() // 64))
    return list(numbers)


def _zip(site: SyntaxSite, *lists: Value) -> list[list[Value]]:
    if not all(isinstance(items, list) for items in lists):
        other = next(items for items in lists if not isinstance(items, list))
        raise site.error(f"`zip` takes lists, not {noun(other)}")
    if len(set(map(len, lists))) > 1:
        sizes = " and ".join(str(len(items)) for items in lists)
        raise site.error(f"`zip` takes lists of equal length, not of {sizes} items", "cut one short, as in xs[:3]")
    for _ in range(len(lists) + 2):  # a row costs about as much as two items more
        site.allocate(len(lists[0]))
    return [list(row) for row in zip(*lists)]


def _len(site: SyntaxSite, value: Value) -> int:
    if not isinstance(value, list | dict | str):
        hint = "the length of the input is `length`" if isinstance(value, Sop) else None
        raise site.error(f"`len` takes a list, a dict or a string, not {noun(value)}", hint)
    return len(value)


def _extreme(op: Op, site: SyntaxSite, *values: Value) -> Value:
    if len(values) == 1:
        if not isinstance(values[0], list) or not values[0]:
            hint = f"over the positions, write `{op} [True] s(j) : default`"
            raise site.error(f"`{op}` takes two or more values, or a list that is not empty", hint)
        values = tuple(values[0])
        site.spend(len(values))
    if all(isinstance(value, list) for value in values):
        return reduce(lambda a, b: a if binary(site, Op.GT if op is Op.MAX else Op.LT, a, b) else b, values)
    return reduce(partial(apply, site, op), values)


def _require(site: SyntaxSite, value: Value, wanted: str, function: str) -> Value:
    """Lets the classic library refuse an argument at the user's call, in the user's terms."""
    if noun(value) == wanted:
        return value
    hint = "make one with select(keys, queries, ==)" if wanted == "a selector" else "give it one, such as `tokens`"
    given = "only constants" if wanted == "a sequence" and is_atom(value) else noun(value)
    origin = Origin(site.calls[-1], site.calls[:-1]) if site.calls else site.origin
    raise RaspError(f"`{function}` takes {wanted}, not {given}", origin, hint)


def _ensure(site: SyntaxSite, condition: Value, message: str) -> bool:
    """Lets a library refuse at the user's call."""
    if condition:
        return True
    calls = [call for call in site.calls if not call.source.library] or [site.span]
    raise RaspError(message, Origin(calls[-1], tuple(calls[:-1])))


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


LIBRARY_ONLY = {
    "_require": Builtin("_require", ["value", "wanted", "function"], 3, _require),
    "_ensure": Builtin("_ensure", ["condition", "message"], 2, _ensure),
}
BY_NAME = {function.name: function for function in _FUNCTIONS}


def builtins(graph: Graph) -> dict[str, Value]:
    tokens = {name: Sop(graph.apply(op, graph.token)) for name, op in _CONVERTED_TOKENS.items()}
    return {
        "True": True,
        "False": False,
        "indices": Sop(graph.position),
        "tokens": tokens["tokens_str"],
        "tokens_asis": Sop(graph.token),
        **tokens,
        **BY_NAME,
    }
