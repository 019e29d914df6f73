"""The transformer before it is laid out: registers, which become residual dimensions, and linear forms in them.

At the start token every register is 0, unless it is `wild`. A form's constant is a multiple of `ONE`, which is 0
there too. So the start token looks like no position at all to a head, and no construction has to allow for it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rasp.compiler.target import Site


@dataclass(frozen=True)
class TokenFeature:
    values: tuple[float, ...]  # by symbol


@dataclass(frozen=True)
class Flag:
    at_start: bool  # 1 at the start token only, or at every other position


@dataclass(frozen=True)
class Power:
    exponent: int  # of the position, with the start token at 0


@dataclass(frozen=True)
class Periodic:
    values: tuple[float, ...]  # by i % len(values)


@dataclass(frozen=True)
class PositionTable:
    values: tuple[float, ...]  # by i


@dataclass(frozen=True)
class Head:
    mask: str
    weighting: str
    score: tuple[tuple[Form, Form], ...]  # the sum of query times key
    scale: int = 1
    wild: bool = False


@dataclass(frozen=True)
class Read:
    head: Head
    value: Form


@dataclass(frozen=True)
class Neurons:
    weights: tuple[tuple[Form, float], ...]  # the sum of ReLU(form) times weight


Writer = TokenFeature | Flag | Power | Periodic | PositionTable | Read | Neurons


@dataclass(frozen=True, eq=False, repr=False)
class Register:
    writer: Writer
    label: str
    site: Site
    low: float  # the bounds hold at every position but the start token's
    high: float
    error: float = 0.0  # 0 promises an exact integer
    wild: bool = False
    also_serves: dict[Site, None] = field(default_factory=dict)  # it is shared, or does the work of several lines

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    @property
    def inputs(self) -> list[Register]:
        forms: list[Form] = []
        if isinstance(self.writer, Read):
            forms = [form for term in self.writer.head.score for form in term] + [self.writer.value]
        elif isinstance(self.writer, Neurons):
            forms = [form for form, _ in self.writer.weights]
        return list(dict.fromkeys(register for form in forms for register in form.terms))


class Form:
    """A linear combination of registers, with bounds on its value. Forms with equal terms are equal."""

    __slots__ = ("_hash", "high", "low", "terms")

    def __init__(self, terms: Mapping[Register, float], low: float, high: float) -> None:
        self.terms = terms
        self.low = low
        self.high = high
        self._hash: int | None = None

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Form) and self.terms == other.terms

    def __add__(self, other: Form | float) -> Form:
        return total([self, other if isinstance(other, Form) else ONE * other])

    def __sub__(self, other: Form | float) -> Form:
        return self + other * -1

    def __rsub__(self, other: float) -> Form:
        return -self + other

    def __neg__(self) -> Form:
        return self * -1

    def __mul__(self, factor: float) -> Form:
        if not factor:
            return NOTHING
        low, high = sorted((self.low * factor, self.high * factor))
        return Form({register: plain(weight * factor) for register, weight in self.terms.items()}, low, high)

    def within(self, low: float, high: float) -> Form:
        return Form(self.terms, max(self.low, low), min(self.high, high))

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    @property
    def mass(self) -> float:
        """Bounds every partial sum, in whatever order the terms are added."""
        return sum(abs(weight) * register.magnitude for register, weight in self.terms.items())

    @property
    def integral(self) -> bool:
        return all(isinstance(weight, int) and not register.error for register, weight in self.terms.items())

    @property
    def wild(self) -> bool:
        return any(register.wild for register in self.terms)


def plain(number: float) -> float:
    """An int wherever the number is whole."""
    return int(number) if not isinstance(number, float) or number.is_integer() else number


def form_of(register: Register) -> Form:
    return Form({register: 1}, register.low, register.high)


def total(forms: Iterable[Form]) -> Form:
    terms: dict[Register, float] = {}
    low: float = 0
    high: float = 0
    for form in forms:
        low, high = low + form.low, high + form.high
        for register, weight in form.terms.items():
            terms[register] = plain(terms[register] + weight) if register in terms else weight
    return Form({register: weight for register, weight in terms.items() if weight}, low, high)


ONE_REGISTER = Register(Flag(at_start=False), "one", Site("one", "one"), 1, 1)
START_REGISTER = Register(Flag(at_start=True), "start", Site("start", "start"), 0, 0)
ONE = form_of(ONE_REGISTER)
START = form_of(START_REGISTER)
NOTHING = Form({}, 0, 0)
