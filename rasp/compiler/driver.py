"""The stages of compiling, in order: rewrite, lower, schedule and lay out, at the longest length that holds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from rasp.checker import check, describe
from rasp.compiler import lengths, options, readouts
from rasp.compiler.algebra import Algebra
from rasp.compiler.forms import Register
from rasp.compiler.labels import exact_labels
from rasp.compiler.layout import lay_out
from rasp.compiler.lowering import Lowering
from rasp.compiler.rewrite import Rewriter
from rasp.compiler.safety_net import require_agreement
from rasp.compiler.samples import Samples
from rasp.compiler.sites import sites
from rasp.compiler.target import NeedsLength, NeedsStart, Target, TooLarge, TooLong
from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import walk
from rasp.graph.values import MAX_LISTED_VALUES, Values
from rasp.transformer.weights import Weights
from rasp.words import TokenSet

_TRIAL_LENGTH = 16  # on shorter words, a table by position can shrink to nothing by accident
_MOST_TABLED = 1 << 16
_PROMISED_FOR_COUNTING = 1_000_000


@dataclass(frozen=True)
class _Plan:
    target: Target
    readouts: Mapping[str, readouts.Readout]
    labels: Mapping[Register, str]


def compile_program(
    built: Built,
    *,
    attention: object = "hard",
    max_len: object = None,
    dtype: object = "float64",
    alphabet: object = None,
    output: object = None,
) -> Weights:
    softmax, floats, length = options.is_softmax(attention), options.float_format(dtype), options.stated_length(max_len)
    length = options.stated_length(built.model_max_len(length))
    outputs = {"output": options.chosen_output(built, output)} | ({"next": built.next} if built.next else {})
    symbols = options.chosen_alphabet(built, alphabet)
    built = replace(built, alphabet=symbols, output=outputs["output"])
    if built.next and (alphabet is not None or output is not None):
        check(built)  # the rules of a decoder depend on both
    dialects = {describe(built, binding.node).dialect for binding in outputs.values()}
    counts_only = "crasp" in dialects and "rasp" not in dialects
    target, exact = Target(symbols, floats, softmax, softmax or counts_only, math.inf), dialects == {"brasp"}
    samples = Samples(built)
    planner = _Planner(samples, outputs, target, exact)

    def weights_of(plan: _Plan) -> Weights:
        header, tensors = lay_out(plan.target, plan.readouts, plan.labels)
        header["max_len"] = length or (None if plan.target.length == math.inf else plan.target.length)
        header |= {"output": outputs["output"].name, "source": built.source.text}
        if built.next:
            header["halt"] = list(built.halt)
        return Weights(header, tensors)

    def checked(weights: Weights) -> Weights:
        require_agreement(samples, weights)
        return weights

    promised = None
    if "rasp" not in dialects and planner.has_wide_values():
        # Arithmetic on wide values is smaller than their tables, but may look positions up, which limits the length.
        for most_listed in (MAX_LISTED_VALUES, _MOST_TABLED):
            with suppress(RaspError, NeedsStart):
                tabling = _Planner(samples, outputs, replace(target, most_listed=most_listed), exact)
                promised = weights_of(tabling.as_promised(length))
                break
    return checked(promised or weights_of(planner.longest() if length is None else planner.up_to(length)))


class _Planner:
    def __init__(self, samples: Samples, outputs: Mapping[str, Binding], target: Target, exact: bool) -> None:
        self._built = built = samples.built
        self._samples = samples
        self._outputs = outputs
        self._target = target
        self._exact = exact
        self._sites = sites(built, list(outputs.values()))
        self._written = Values(target.alphabet)
        self._plans: dict[float, _Plan] = {}

    def has_wide_values(self) -> bool:
        """Whether some node has finitely many values, but too many to list."""
        nodes = walk([binding.node for binding in self._outputs.values()])
        return any(facts.finite and facts.values is None for facts in map(self._written.__getitem__, nodes))

    def as_promised(self, length: int | None) -> _Plan:
        """Refuses less than the dialect promises: no start token and no limit, or a million tokens of averaging."""
        if not self._target.averages_only:
            return self._lower(self._target)
        plan = self._unstated(lengths.rounded_up(length or _PROMISED_FOR_COUNTING))
        return plan if length else self.longest()

    def longest(self) -> _Plan:
        with suppress(RaspError):
            return self._unstated(math.inf)
        try:
            self._unstated(_TRIAL_LENGTH)
        except TooLong as refusal:
            if not (length := lengths.longest(self._unstated, below=_TRIAL_LENGTH)):
                raise self._explained(refusal, None, 0) from None
            return self._unstated(length)
        return self._unstated(lengths.longest(self._unstated, _TRIAL_LENGTH))

    def up_to(self, length: int) -> _Plan:
        try:
            return self._unstated(lengths.rounded_up(length))
        except NeedsLength:
            pass
        except TooLong as refusal:
            if limit := lengths.longest(self._unstated, below=length):
                raise self._explained(refusal, length, limit) from None
        try:
            return self._attempt(length, stated=True)
        except TooLong as refusal:
            hopeless = not lengths.longest(lambda shorter: self._attempt(shorter, stated=True), below=min(length, 3))
            raise self._explained(refusal, length, 0 if hopeless else None) from None
        except TooLarge as refusal:
            raise RaspError(refusal.message, refusal.origin, f"use a smaller max_len, or {refusal.hint}") from None

    def _explained(self, refusal: TooLong, length: int | None, limit: int | None) -> RaspError:
        """`limit` is the longest length that would do, or None if that is not known."""
        ways = [f"a max_len of at most {limit:,}"] if limit else ["a smaller max_len"] if limit is None else []
        ways += ["float64"] if self._target.floats.name == "float32" else []
        message = refusal.message + (f" on words of {length:,} tokens" if length else ", however short the word")
        return RaspError(message, refusal.origin, f"use {', or '.join(ways or ['smaller constants'])}")

    def _unstated(self, length: float) -> _Plan:
        """With no construction that grows with the length."""
        if length not in self._plans:
            self._plans[length] = self._attempt(length, stated=False)
        return self._plans[length]

    def _attempt(self, length: float, stated: bool) -> _Plan:
        try:
            return self._lower(replace(self._target, length=length, length_stated=stated))
        except NeedsStart:
            self._target = replace(self._target, start=True)
            return self._attempt(length, stated)

    def _lower(self, target: Target) -> _Plan:
        rewriter = Rewriter(Algebra(self._built.graph, target))
        written = [binding.node for binding in self._outputs.values()]
        try:
            rewritten = rewriter.rewrite(written, self._sites, self._written)
            tokens = self._built.next and rewriter.types.tokens(self._built.next.node, TokenSet(target.alphabet))
        except RecursionError:
            site = rewriter.algebra.site
            raise RaspError(f"`{site.name}` has too many parts to compile", site.origin, "name some of them") from None
        except OverflowError:  # a constant that is past every float
            raise target.too_long(rewriter.algebra.site, "the values") from None
        lowering, nodes = Lowering(rewriter), [rewritten[node] for node in written]

        def read_out() -> dict[str, readouts.Readout]:
            facts, largest = self._written[written[0]], self._samples.largest_output
            found = {"output": readouts.output(lowering, nodes[0], facts, self._exact, largest)}
            return found | ({"next": readouts.next_token(lowering, *tokens)} if tokens else {})

        try:
            found = lowering.memo.run(self._sites[written[0]], read_out)
        except OverflowError:  # a bound that is past every float
            raise target.too_long(self._sites[written[0]], "the values") from None
        return _Plan(target, found, exact_labels(lowering, rewritten, self._sites))
