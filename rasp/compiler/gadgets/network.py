"""Makes registers and heads, sharing equal ones. Each is checked here against what the dtype keeps exact."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rasp.compiler.gadgets.softmax_ties import saturating_scale, with_ties_broken
from rasp.compiler.ir.registers import (
    NOTHING,
    START,
    LinearForm,
    Neurons,
    Periodic,
    PositionTable,
    Power,
    Read,
    Register,
    Score,
    ScoredHead,
    TokenFeature,
    Writer,
    form_of,
    plain,
    power_of_two,
    total,
)
from rasp.compiler.provenance import Purpose
from rasp.compiler.target import Target
from rasp.transformer.masks import Mask

_LARGEST_REAL = 2.0**100  # so that no sum or weight overflows float32


def shifted_label(label: str, offset: float) -> str:
    return f"({label}) {'-' if offset > 0 else '+'} {abs(offset)}" if offset else label


class Network:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.purpose = Purpose("tokens", "tokens")  # what new registers serve
        self.blamed = self.purpose  # the innermost purpose that has a place in the source
        self._registers: dict[Writer, Register] = {}

    def require(self, magnitude: float, what: str = "the values") -> None:
        """Refuses unless integers of that size are exact."""
        if not magnitude <= 1 << self.target.floats.bits:
            raise self.target.too_long(self.blamed, what)

    def error(self, form: LinearForm) -> float:
        """How far the computed form may be from its true value."""
        if form.integral:
            self.require(form.mass)
            return 0.0
        self.require_finite(form.mass, *form.terms.values())
        floats = self.target.floats
        inherited = sum(abs(weight) * register.error for register, weight in form.terms.items())
        # A weight or a product below the smallest normal float may lose all its digits.
        underflow = floats.smallest_normal * sum(register.magnitude + 1 for register in form.terms)
        return inherited + (len(form.terms) + 1) * floats.roundoff * form.mass + underflow

    def require_finite(self, *reals: float) -> None:
        if not all(abs(real) < _LARGEST_REAL for real in reals):
            raise self.target.too_long(self.blamed, "the values")

    def embedded(
        self, feature: type[TokenFeature | Periodic | PositionTable], values: Sequence[float], label: str
    ) -> LinearForm:
        low, high = min(values), max(values)
        whole = all(isinstance(value, int) for value in values)
        if whole:
            self.require(max(-low, high))
        self.require_finite(low, high)
        error = 0.0 if whole else self.target.floats.roundoff * max(-low, high) + self.target.floats.smallest_normal
        return self._register(feature(tuple(values)), label, low, high, error)

    def power(self, exponent: int) -> LinearForm:
        """p or p², where p counts the start token."""
        first = int(self.target.start)
        highest = (self.target.length - 1 + first) ** exponent
        self.require(highest, "the positions")
        return self._register(Power(exponent), "position" if exponent == 1 else "position^2", first, highest)

    def neurons(
        self, weights: Iterable[tuple[LinearForm, float]], low: float, high: float, label: str | None = None
    ) -> LinearForm:
        """The sum of ReLU(form) times weight, which lies between `low` and `high`."""
        merged: dict[LinearForm, float] = {}
        for form, weight in weights:
            merged[form] = plain(merged.get(form, 0) + weight)
        live = [(form, weight) for form, weight in merged.items() if weight and form.high > 0]
        if all(form.low >= 0 for form, _ in live):
            return total(form * weight for form, weight in live).within(low, high)
        error = sum(abs(weight) * self.error(form) for form, weight in live)
        mass = sum(abs(weight) * form.high for form, weight in live)
        if error or not all(isinstance(weight, int) for _, weight in live):
            self.require_finite(mass, *(weight for _, weight in live))
            error += (len(live) + 1) * self.target.floats.roundoff * mass
            error += self.target.floats.smallest_normal * sum(form.high + 1 for form, _ in live)
        else:
            self.require(mass)
        return self.unchecked_neurons(live, low, high, label, error)

    def unchecked_neurons(
        self,
        weights: Iterable[tuple[LinearForm, float]],
        low: float,
        high: float,
        label: str | None,
        error: float = 0.0,
    ) -> LinearForm:
        """For constructions that bound their own error."""
        silenced = tuple((self._silenced(form), weight) for form, weight in weights)
        return self._register(Neurons(silenced), label or self.purpose.label, low, high, error)

    def head(self, mask: Mask, ties: str, score: Score, anchored: bool = False) -> ScoredHead:
        """A head with integer scores. `ties` is a hard weighting, or "none" where the best position is unique.

        An `anchored` head attends from the start token to itself.
        """
        if ties in ("leftmost", "rightmost") and self.target.averages_only:
            score = with_ties_broken(score, self.power(1), self.target.length, ties == "rightmost")
            ties = "none"
        if ties == "average":
            self.require(self.target.length + 1, "the averages")
        terms = _merged([(query, self.tame(key)) for query, key in score])
        # Two bits are spare, so that scores stay half a unit apart after their division by the root of the width.
        self.require(4 * sum(query.mass * key.mass for query, key in terms), "the attention scores")
        if ties == "none":
            ties = "rightmost" if self.target.unique_only else "average"
        return self.unchecked_head(mask, ties, terms, 0.5, anchored)

    def unchecked_head(self, mask: Mask, weighting: str, score: Score, gap: float, anchored: bool) -> ScoredHead:
        """`gap` is the least by which a best score exceeds another."""
        assert weighting != "average" or not self.target.unique_only, "the rewriter refuses what needs an average"
        wild = self.target.start and not mask.causal and not anchored
        if not self.target.softmax:
            return ScoredHead(mask, weighting, tuple(score), wild=wild)
        return ScoredHead(mask, "softmax", tuple(score), saturating_scale(self.target.floats, len(score), gap), wild)

    def read(self, head: ScoredHead, value: LinearForm, label: str | None = None) -> LinearForm:
        """The value at the head's position, where all its best positions agree on it. With none, 0."""
        if not value.terms:
            return NOTHING
        value = self.tame(value)
        low, high = min(value.low, 0), max(value.high, 0)
        return self._register(Read(head, value), label or self.purpose.label, low, high, self.error(value), head.wild)

    def average(self, head: ScoredHead, value: LinearForm, at_start: int = 0, label: str | None = None) -> LinearForm:
        """The mean of the value over the head's best positions. The start token holds `at_start`."""
        value = self.tame(value)
        low, high = min(value.low, at_start, 0), max(value.high, at_start, 0)
        magnitude, length, floats = max(-low, high), self.target.length, self.target.floats
        exact_sum = value.integral and (length + 1) * magnitude <= 1 << floats.bits
        error = self.error(value) + (1 if exact_sum else 2 * (length + 1)) * floats.roundoff * magnitude
        error += floats.smallest_normal
        writer = Read(head, value + START * at_start)
        return self._register(writer, label or self.purpose.label, low, high, error, head.wild or bool(at_start))

    def tame(self, form: LinearForm) -> LinearForm:
        """The same form, but 0 at the start token."""
        if not form.wild:
            return form
        tamed = []
        for register, weight in form.terms.items():
            part = form_of(register)
            if register.wild:
                floor = math.floor(register.low)
                error = self.error(part - floor)
                label = f"{register.label.removesuffix(' (part)')} (part)"
                part = self.unchecked_neurons([(part - floor, 1)], 0, register.high - floor, label, error) + floor
            tamed.append(part * weight)
        return total(tamed).within(form.low, form.high)

    def _silenced(self, form: LinearForm) -> LinearForm:
        """The same form at every token, and negative at the start token, so that its ReLU is 0 there."""
        wild = sum(abs(weight) * register.magnitude for register, weight in form.terms.items() if register.wild)
        return form - START * power_of_two(2 * wild) if wild else form

    def _register(
        self, writer: Writer, label: str, low: float, high: float, error: float = 0.0, wild: bool = False
    ) -> LinearForm:
        if (register := self._registers.get(writer)) is None:  # a writer of many neurons is dear to hash
            purpose = replace(self.purpose, name="position", origin=None) if isinstance(writer, Power) else self.purpose
            register = self._registers[writer] = Register(writer, label, purpose, low, high, error, wild)
        register.also_serves[self.purpose] = None
        return form_of(register).within(low, high)


def _merged(score: Score) -> list[tuple[LinearForm, LinearForm]]:
    """Terms with the same query, and then terms with the same key, take one dimension."""
    terms = list(score)
    for _ in range(2):
        groups: dict[LinearForm, list[LinearForm]] = {}
        for shared, other in terms:
            groups.setdefault(shared, []).append(other)
        terms = [(total(others), shared) for shared, others in groups.items()]
    return [(query, key) for query, key in terms if query.terms and key.terms]
