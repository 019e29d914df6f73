"""Lists, dicts and strings: their operators, indexing and membership."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import reduce

from rasp.builder.applications import computed
from rasp.builder.attention import value_at, value_somewhere
from rasp.builder.operators import LOOSE_IN, apply, varies
from rasp.builder.site import SyntaxSite, Undefined
from rasp.builder.values import At, Sop, Value, is_atom, noun
from rasp.graph.nodes import Kind, Lookup, Op
from rasp.graph.operators import COMPARISONS
from rasp.words import Atom

MOST_KEYS = 16  # that index a table of tables in one go
_LONGEST_SEARCHED = 300  # `s in "text"` lists every part of the text
_LONGEST_TOKEN_BITS = 10_000  # Python will not print a much longer one


def binary(site: SyntaxSite, op: Op, left: Value, right: Value) -> Value:
    """An arithmetic operator or a comparison."""
    if is_atom(left) and is_atom(right):
        return site.compute(op, (left, right))
    if op in (Op.EQ, Op.NE) and {type(left), type(right)} in ({Sop, list}, {Sop, dict}):
        site.workshop.warn(site.error("a sequence never equals a list or a dict", "to test membership, write `in`"))
        return Sop(site.graph.const(op is Op.NE))
    if varies(left) or varies(right):
        return apply(site, op, left, right)
    if op in COMPARISONS:
        return _compare(site, op, left, right)
    if op is Op.ADD and isinstance(left, list) and isinstance(right, list):
        site.allocate(len(left) + len(right))
        return left + right
    items, times = (left, right) if isinstance(left, list) else (right, left)
    if op is Op.MUL and isinstance(items, list) and isinstance(times, int):
        site.allocate(len(items) * times)
        return items * times if items and times > 0 else []
    return apply(site, op, left, right)


def _compare(site: SyntaxSite, op: Op, left: Value, right: Value) -> Value:
    """As Python does, without its recursion: the first difference decides."""
    ordering = op not in (Op.EQ, Op.NE)
    if ordering and not (isinstance(left, list) and isinstance(right, list)):
        return apply(site, op, left, right)
    difference = _first_difference(site, left, right)
    if difference is None:
        return op in (Op.EQ, Op.LE, Op.GE)
    if ordering and not all(map(is_atom, difference)):
        raise site.error(f"`{op}` does not order lists that hold {' and '.join(map(noun, difference))}")
    return site.compute(op, difference) if ordering else op is Op.NE


def _first_difference(site: SyntaxSite, left: Value, right: Value) -> tuple[Value, Value] | None:
    pending = [(left, right)]
    while pending:
        left, right = (computed(site, side) for side in pending.pop())
        site.spend_on_atom(left)
        if left is right:
            continue
        if isinstance(left, list) and isinstance(right, list):
            site.spend(1 + min(len(left), len(right)) // 2)
            pending += [(len(left), len(right)), *reversed(list(zip(left, right)))]
        elif isinstance(left, dict) and isinstance(right, dict):
            site.spend(1 + len(left) // 2)
            if left.keys() != right.keys():
                return left, right
            pending += [(left[key], right[key]) for key in left]
        elif left != right:
            return left, right
    return None


def index(site: SyntaxSite, container: Value, key: Value) -> Value:
    container = computed(site, container)
    if isinstance(container, Sop) and (isinstance(key, int | float | Sop)):
        return value_at(site, container, key)
    if isinstance(container, At):
        return apply(site, Op.INDEX, container, key)
    if not isinstance(container, list | dict | str):
        if isinstance(container, Sop) and isinstance(key, At):
            raise site.error("a sequence is read at a position with round brackets", "write s(j), not s[j]")
        raise site.error(f"{noun(container)} cannot be indexed by {noun(key)}")
    if isinstance(key, Sop | At):
        return _look_up(site, container, key)
    if not is_atom(key):
        raise site.error(f"{noun(container)} cannot be indexed by {noun(key)}")
    if isinstance(container, dict):
        if key in container:
            return container[key]
    elif not isinstance(key, str) and -len(container) <= key < len(container) and key == int(key):
        return container[int(key)]
    return site.compute(Op.LOOKUP, [key], Lookup({}, None if isinstance(container, dict) else len(container)))


def index_in_turn(site: SyntaxSite, table: Value, keys: Sequence[Value]) -> Value:
    """`table[row][column]...`, where `row` may vary by position though rows are lists or dicts."""
    row, *columns = keys
    if not columns:
        return index(site, table, row)
    is_table = isinstance(table, list | dict) and isinstance(row, Sop | At) and table
    if not is_table or not isinstance(next(iter(table.values() if isinstance(table, dict) else table)), list | dict):
        return index_in_turn(site, index(site, table, row), columns)
    site.spend(len(table))
    fetched = {}
    for name, entry in table.items() if isinstance(table, dict) else enumerate(table):
        try:
            fetched[name] = index_in_turn(site, entry, columns)
        except Undefined as fault:  # a row without that column matters only where it is the one taken
            fetched[name] = Sop(fault.node) if isinstance(row, Sop) else At(fault.node, ())
    return index(site, fetched if isinstance(table, dict) else list(fetched.values()), row)


def _entries(container: Value) -> Iterable[tuple[Atom, Value]]:
    if isinstance(container, dict):
        return container.items()
    return [*enumerate(container), *enumerate(container, -len(container))]


def _look_up(site: SyntaxSite, container: Value, key: Sop | At) -> Value:
    if not isinstance(container, dict) and key.node.kind is Kind.STR:
        raise site.error(f"{noun(container)} is indexed by numbers, not strings", "`tokens_int` holds integers")
    tables = site.workshop.tables
    if id(container) in tables:
        return apply(site, Op.LOOKUP, key, table=tables[id(container)][1])
    site.spend(2 * len(container))
    entries = {name: entry for name, entry in _entries(container) if is_atom(entry)}
    varying = [(name, entry) for name, entry in _entries(container) if isinstance(entry, Sop | At)]
    if not entries and not varying:
        hint = "index a table of tables twice in one go: table[row][column]" if container else None
        raise site.error(f"a sequence can fetch only numbers and strings, and {noun(container)} here has none", hint)
    table = site.workshop.lookup(entries, None if isinstance(container, dict) else len(container))
    if not varying:
        tables[id(container)] = container, table
    result = apply(site, Op.LOOKUP, key, table=table)
    for name, entry in varying:
        result = apply(site, Op.IF, apply(site, Op.EQ, key, name), entry, result)
    return result


def cut(site: SyntaxSite, container: Value, bounds: list[Value]) -> Value:
    container = computed(site, container)
    if not isinstance(container, list | str):
        hint = "a sequence always has the word's length: `shift` moves it" if isinstance(container, Sop) else None
        raise site.error(f"only a list or a constant string can be sliced, not {noun(container)}", hint)
    if not all(isinstance(bound, int | None) for bound in bounds) or bounds[2:] == [0]:
        raise site.error("the bounds of a slice are integers, and its step is not 0")
    part = container[slice(*bounds)]
    site.allocate(len(part))
    return part


def contains(site: SyntaxSite, item: Value, container: Value) -> Value:
    if isinstance(container, Sop) and (is_atom(item) or isinstance(item, Sop)):
        return value_somewhere(site, container, item)
    if isinstance(container, str) and isinstance(item, str):
        site.spend_on_atom(container)
        return item in container
    if isinstance(container, dict) and is_atom(item):
        return item in container
    if isinstance(container, str) and isinstance(item, Sop | At):
        size = len(container)
        if size > _LONGEST_SEARCHED:
            message = f"a sequence is looked for only in a string of at most {_LONGEST_SEARCHED} characters"
            raise site.error(message, 'look in a list of the tokens: ["a", "b"]')
        site.spend(size * size // 8)
        site.allocate(size * size * (1 + size // 24) // 2)
        container = ["", *(container[start:end] for start in range(size) for end in range(start + 1, size + 1))]
    if not isinstance(container, list | dict) or not (is_atom(item) or isinstance(item, Sop | At | list | dict)):
        hint = LOOSE_IN if varies(container) else None
        raise site.error(f"`in` cannot look for {noun(item)} in {noun(container)}", hint)
    site.spend(len(container) // 16 if is_atom(item) else len(container))
    if isinstance(item, list | dict):
        return any(_first_difference(site, item, entry) is None for entry in container)
    if is_atom(item):
        found = item in container
    else:
        found = apply(site, Op.IN, item, table=site.workshop.lookup(dict.fromkeys(filter(is_atom, container), True)))
    equal = (apply(site, Op.EQ, item, entry) for entry in container if isinstance(entry, Sop | At))
    return reduce(lambda either, other: apply(site, Op.OR, either, other), equal, found)


def items_of(site: SyntaxSite, value: Value) -> Collection[Value]:
    """What a `for` goes through."""
    value = computed(site, value)
    if isinstance(value, list | dict):
        return value
    hint = {
        str: "for its characters, write [text[k] for k in range(len(text))]",
        Sop: "loops run before there is a word: go through positions with attention, as in count [j <= i] s(j)",
    }.get(type(value), "to repeat something, write `for k in range(n)`")
    raise site.error(f"`for` goes through a list or a dict, not {noun(value)}", hint)


def unpack(site: SyntaxSite, value: Value, count: int) -> Iterable[Value]:
    if count == 1:
        return [value]
    value = computed(site, value)
    if not isinstance(value, list | dict | str):
        raise site.error(f"{noun(value)} cannot be unpacked into {count} names", "give as many values: a, b = 1, 2")
    if len(value) != count:
        raise site.error(f"there are {count} names for {len(value)} values", "give each value one name")
    return value


def as_word(site: SyntaxSite, value: Value) -> str | tuple[Atom, ...]:
    value = computed(site, value)
    if isinstance(value, list):
        site.spend(len(value) // 8)
        for token in value:
            if not is_atom(token) or (isinstance(token, int) and token.bit_length() > _LONGEST_TOKEN_BITS):
                what = f"an integer of over {_LONGEST_TOKEN_BITS:,} bits" if is_atom(token) else noun(token)
                raise site.error(f"a token is a string or a number, not {what}")
    elif not isinstance(value, str):
        hint = None
        if is_atom(value):
            hint = 'a word stands in quotes, as in "12"; for the value of a sequence at one position, write s[2]'
        elif isinstance(value, Sop):
            hint = "a sequence is not a function: its name alone stands for it, as in `length - 1`"
        raise site.error(f"an input is a string or a list of tokens, not {noun(value)}", hint)
    if not value:
        raise site.error("the word is empty", "a word has at least one token")
    return value if isinstance(value, str) else tuple(value)
