"""A Tracr sequence as a node, together with the Python values that it can hold.

A lambda can be translated only by calling it, so each sequence lists its values. The list may name some that never
occur, and misses none. A node holds only numbers or only strings, so each value has an atom that stands for it: itself
where it can, a spare number for None among numbers, and otherwise its text.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from rasp.errors import RaspError
from rasp.graph.graph import Graph
from rasp.graph.nodes import Lookup, Node, Op
from rasp.graph.values import Values
from rasp.words import Atom

MAX_CASES = 100_000  # of one function's arguments, and of one sequence's values


def as_atom(value: Any) -> Atom | None:
    """The number or string that a value is, if it is one."""
    if isinstance(value, np.generic):
        value = value.item()
    return value if type(value) in (bool, int, float, str) else None


def is_number(value: Any) -> bool:
    return isinstance(as_atom(value), int | float)


def has_own_arithmetic(value: Any) -> bool:
    """A number that adds unlike an int or a float: a Fraction never rounds, and a numpy.uint8 wraps at 256."""
    return type(value) not in (bool, int, float, np.int64, np.float64) and isinstance(value, Number)


def signature(value: Any) -> object:
    """Equal for two values only if no function can tell them apart, so 1, 1.0 and True have three."""
    if value is None or type(value) in (bool, int, str):
        return type(value), value
    if isinstance(value, tuple | list | set | frozenset):
        return type(value), *map(signature, value)
    if isinstance(value, dict):
        return type(value), *map(signature, value.items())
    if isinstance(value, float | np.generic | Enum | Fraction | Decimal | complex | bytes):
        return type(value), repr(value)
    raise RaspError(
        f"it gives a value of type {type(value).__name__}", hint="use numbers, strings, None, and tuples of these"
    )


@dataclass(frozen=True, eq=False, slots=True)
class Item:
    """A value of Tracr's, and the atom that stands for it."""

    value: Any
    atom: Atom

    @property
    def is_text(self) -> bool:
        """It is a tuple, or a number among strings, and its atom only spells it."""
        return isinstance(self.atom, str) and self.value is not None and not isinstance(as_atom(self.value), str)


Items = dict[object, Item]  # by signature


def encoded(values: Iterable[Any], least: float | Fraction = 0) -> Items:
    """`least` bounds the numbers that are not listed."""
    listed = {signature(value): value for value in values}
    atoms = {key: atom for key, value in listed.items() if (atom := as_atom(value)) is not None}
    others = {key: value for key, value in listed.items() if key not in atoms}
    if atoms and all(value is None for value in others.values()) and all(map(is_number, atoms.values())):
        least = min(least, *(atom for atom in atoms.values() if not isinstance(atom, str) and atom > -math.inf), 0)
        return {key: Item(value, atoms.get(key, math.floor(least) - 1)) for key, value in listed.items()}
    texts = {key: atom for key, atom in atoms.items() if isinstance(atom, str)}
    taken = set(texts.values())
    shared: dict[Hashable, str] = {}  # Equal values, such as 2 and 2.0, have one text.
    for key, value in listed.items():
        if key not in texts:
            text = str(value)
            while text in taken:
                text += "_"
            with suppress(TypeError):
                text = shared.setdefault(value, text)
            texts[key] = text
            taken.add(text)
    return {key: Item(value, texts[key]) for key, value in listed.items()}


@dataclass(frozen=True, eq=False)
class Cases:
    """The sequence as a function of something that others may share, such as the token. None marks an exception."""

    of: object
    items: Sequence[Item | None]


@dataclass(frozen=True, eq=False)
class Translated:
    node: Node
    items: Items
    cases: Cases
    missing: Node  # true where the value is None
    present: Node  # equal to `node` elsewhere
    is_listed: bool = True  # otherwise the values are too many, and `items` is a sample
    error: float = 0.0  # how far a float may lie from Tracr's, and from the nearest in `items`
    is_distinct: bool = False  # no two positions of a word have equal values
    rank_of: Translated | None = None  # it is the rank of that sequence, so equal ranks mean equal values there

    @cached_property
    def none(self) -> Item | None:
        return self.items.get(signature(None))

    @property
    def is_exact(self) -> bool:
        return self.is_listed and not self.error

    def determines(self, other: Translated) -> bool:
        """Whether positions that agree in this sequence agree in the other."""
        if self is other:
            return True
        if self.cases.of is not other.cases.of or not (self.is_exact and other.is_exact):
            return False
        pairs = zip(self.cases.items, other.cases.items)
        return is_function((own.atom, theirs) for own, theirs in pairs if own and theirs)


def is_function(pairs: Iterable[tuple[Hashable, object]]) -> bool:
    seen: dict[Hashable, object] = {}
    return all(seen.setdefault(argument, result) in (result,) for argument, result in pairs)


class Setting:
    """The graph that is being built, and the words that it is for."""

    def __init__(self, alphabet: Sequence[Atom], max_len: int) -> None:
        self.graph = Graph()
        self.max_len = max_len
        self._facts = Values(alphabet)

    def sequence(self, node: Node, items: Items, cases: Cases | None = None, **more: Any) -> Translated:
        graph, none = self.graph, items.get(signature(None))
        missing = graph.apply(Op.EQ, node, graph.const(none.atom)) if none else graph.false
        cases = cases or Cases(object(), list(items.values()))
        return replace(Translated(node, items, cases, missing, node), **more)

    def unlisted(self, node: Node, sample: Sequence[Any]) -> Items:
        """`encoded`, for a node that has other numbers than those of the sample."""
        if not all(value is None or is_number(value) for value in sample):
            raise RaspError(f"it may have over {MAX_CASES:,} values, and not all are numbers")
        if all(value is not None for value in sample):
            return encoded(sample)
        least = self._facts[node].range.up_to(self.max_len)[0]
        if least == -math.inf:
            raise RaspError("its values have no known bound, so no number is free to stand for None")
        return encoded(sample, least)

    def recoded(self, sequence: Translated, items: Items) -> Node:
        """The sequence with the atoms of `items`, which hold its values and more."""
        graph = self.graph
        changed = [item for key, item in sequence.items.items() if repr(item.atom) != repr(items[key].atom)]
        if not changed:
            return sequence.node
        if changed == [sequence.none]:
            return graph.apply(Op.IF, sequence.missing, graph.const(items[signature(None)].atom), sequence.present)
        pairs = [(item.atom, items[key].atom) for key, item in sequence.items.items()]
        if not (sequence.is_exact and is_function(pairs)):
            raise RaspError("it mixes a string with numbers that have no one spelling", hint="give a number as default")
        return graph.apply(Op.LOOKUP, sequence.node, table=Lookup(dict(pairs)))
