"""Integer expressions in the current letter and in registers, which sum up the positions before it.

This is all that a solver needs to know of a program: strings, reals and faults have become numbers, and a Boolean is
0 or 1. Each term knows the range of its values.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import reduce
from operator import attrgetter, mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.graph.nodes import walk

Bounds = tuple[Any, Any]  # integers, or infinite


class Form(Enum):
    BY_LETTER = auto()  # `data` has a value for each letter; a constant is one of these
    REGISTER = auto()
    SUM = auto()  # `data` has a factor for each argument; the last argument, and no other, is BY_LETTER
    AT_LEAST_ZERO = auto()
    ALL = auto()
    CHOICE = auto()  # condition, then, else
    REMAINDER = auto()  # `data` is the divisor, which is positive
    QUOTIENT = auto()
    PRODUCT = auto()
    TABLE = auto()  # `data` has the keys in order, and their values; any other key gives 0


@dataclass(eq=False, repr=False)
class Term:
    form: Form
    args: tuple[Term, ...]
    data: Any
    low: Any
    high: Any
    serial: int  # in the order of making, which sorts the arguments of sums and conjunctions

    @property
    def bounded(self) -> bool:
        return bool(self.high - self.low < math.inf)

    @property
    def is_boolean(self) -> bool:
        return bool(self.low >= 0 and self.high <= 1)


@dataclass(eq=False, repr=False)
class Register(Term):
    """It starts at 0, and takes the value of `update` after each letter.

    A counter has an `increment` too: it holds the sum of those, up to its `cap` or modulo its `modulus` if it has one.
    """

    update: Term = None  # type: ignore[assignment]  # set once the register exists, since it may read itself
    increment: Term | None = None
    cap: int | None = None
    modulus: int | None = None


def under(roots: Iterable[Term]) -> list[Term]:
    """The terms that the roots read at the same position, arguments first."""
    return list(walk(roots, inputs=attrgetter("args")))


def terms_behind(roots: Iterable[Term]) -> list[Term]:
    """The terms that the roots depend on, at the same position or any earlier one."""
    return list(walk(roots, inputs=lambda term: [term.update] if isinstance(term, Register) else term.args))


def registers_behind(roots: Iterable[Term]) -> list[Register]:
    return sorted((term for term in terms_behind(roots) if isinstance(term, Register)), key=attrgetter("serial"))


def evaluated(form: Form, data: Any, args: Sequence[NDArray[np.int64]]) -> Any:
    """The values of a term that has arguments, on arrays that broadcast."""
    match form:
        case Form.SUM:
            return reduce(np.add, (arg if factor == 1 else factor * arg for factor, arg in zip(data, args)))
        case Form.AT_LEAST_ZERO:
            return (args[0] >= 0).astype(np.int64)
        case Form.ALL | Form.PRODUCT:
            return reduce(mul, args)
        case Form.CHOICE:
            return np.where(*args)
        case Form.REMAINDER | Form.QUOTIENT:
            return args[0] % data if form is Form.REMAINDER else args[0] // data
    keys, values = data
    nearest = np.searchsorted(keys[:-1], args[0])
    return np.where(keys[nearest] == args[0], values[nearest], 0)


def bounds(form: Form, data: Any, args: Sequence[Bounds]) -> Bounds:
    """The range of a term that has arguments, given theirs."""
    low, high = args[0]
    match form:
        case Form.SUM:
            ends = [sorted(factor * end for end in arg) for factor, arg in zip(data, args)]
            return sum(end[0] for end in ends), sum(end[1] for end in ends)
        case Form.AT_LEAST_ZERO:
            return int(low >= 0), int(high >= 0)
        case Form.ALL:
            return min(arg[0] for arg in args), min(arg[1] for arg in args)
        case Form.CHOICE:
            taken = args[1:] if low < high else [args[1 if low else 2]]
            return min(arg[0] for arg in taken), max(arg[1] for arg in taken)
        case Form.REMAINDER:
            return 0, data - 1
        case Form.QUOTIENT:
            return low // data if low > -math.inf else low, high // data if high < math.inf else high
        case Form.PRODUCT:
            corners = [one * other if one and other else 0 for one in args[0] for other in args[1]]
            return min(corners), max(corners)
    return int(data[1].min(initial=0)), int(data[1].max(initial=0))
