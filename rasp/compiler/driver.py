"""The stages of compiling, in order: rewrite and lower for the target that the planner finds, emit, and test."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from rasp.checker import check, describe
from rasp.compiler import options
from rasp.compiler.depth import extra_layers
from rasp.compiler.emit import emit
from rasp.compiler.oversize import refuse_oversized
from rasp.compiler.planner import Plan, Planner
from rasp.compiler.safety_net import require_agreement
from rasp.compiler.samples import Samples
from rasp.compiler.target import NeedsLength, Refusal, Target
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.transformer.weights import Array, Weights

_DIALECTS = ("brasp", "crasp", "rasp")
_SMALL_MODEL = 100_000  # parameters
_BEYOND_ANY_WORD = 10**9  # tokens


@dataclass(frozen=True)
class Compilation:
    samples: Samples  # of the program, with the alphabet and the output that were asked for
    plan: Plan
    weights: Weights


def compile_program(
    built: Built, *, style: object = "minimal", seed: object = 0, width: object = None, **asked: object
) -> Weights:
    """It takes the options of `run_stages` too."""
    if options.is_realistic(style, seed, width):
        samples, weights = _realistic(built, seed, width, **asked)
    else:
        compilation = run_stages(built, **asked)
        samples, weights = compilation.samples, compilation.weights
    require_agreement(samples, weights)
    return weights


def print_stages(built: Built, **asked: object) -> str:
    """What lies between the program and its weights, for people."""
    from rasp.compiler.ir.printer import print_constructions, print_heads, print_registers

    compilation = run_stages(built, **asked)
    heads, registers = compilation.plan.heads, compilation.plan.registers
    return (
        f"# The head form: each attention is the work of one head\n{print_heads(heads, compilation.samples.built)}\n"
        f"# The constructions that were chosen\n{print_constructions(registers)}\n"
        f"# The register form: each register becomes a residual dimension\n{print_registers(registers)}"
    )


def run_stages(
    built: Built,
    *,
    attention: object = None,
    max_len: object = None,
    dtype: object = None,
    alphabet: object = None,
    output: object = None,
) -> Compilation:
    kind = options.attention_kind("hard" if attention is None else attention)
    floats = options.float_format("float64" if dtype is None else dtype)
    built, length = _as_asked(built, max_len, alphabet, output)
    assert built.alphabet
    chosen, symbols = built.output, built.alphabet
    infos = [describe(built, binding.node) for binding in (chosen, built.next) if binding]
    dialect = max((info.dialect for info in infos), key=_DIALECTS.index)
    averages_only = kind in ("average", "softmax") or (kind == "hard" and dialect == "crasp")
    target = Target(symbols, floats, kind == "softmax", averages_only, math.inf, exact_reals=dialect == "brasp")
    unique = replace(target, averages_only=False, unique_only=True)
    compiled = partial(_compiled, Samples(built, length), length, dialect, max(info.depth for info in infos))
    averages = any(info.attention == "average-hard" for info in infos)
    refuse_oversized(
        built, length, dialect, unique if kind == "unique" or (kind == "hard" and not averages) else target
    )
    if kind == "unique" or (kind == "hard" and dialect == "brasp"):
        return compiled(unique)
    if kind != "hard" or averages:
        return compiled(target)
    try:
        return compiled(unique)
    except RaspError as refusal:
        # Counting the matches in a stretch of positions can stay exact a little further than looking them up does.
        with suppress(RaspError):
            return compiled(target, f"it has averaging heads, since with unique ones alone {refusal.message}")
        raise


def _compiled(
    samples: Samples, length: int | None, dialect: str, depth: int, target: Target, *notes: str
) -> Compilation:
    """A `brasp` or `crasp` model that passes its depth by more than a layer is made again, to save layers."""
    found = _emitted(samples, length, dialect, target)
    if dialect != "rasp" and found.layers > depth + 1:
        with suppress(RaspError):
            shallow = _emitted(samples, length, dialect, replace(target, shallow=True))
            found = shallow if shallow.is_better_than(found) else found
        if found.layers > depth + 1:
            notes += tuple(extra_layers(found.plan.registers, depth))

    header, longest = found.header, found.plan.registers.target.length
    if notes:
        header["explanation"]["notes"] = list(notes)
    max_len = length or (None if longest == math.inf else longest)
    return Compilation(samples, found.plan, _weights(samples.built, header, found.tensors, max_len))


class _Candidate(NamedTuple):
    plan: Plan
    header: dict[str, Any]
    tensors: dict[str, Any]

    @property
    def layers(self) -> int:
        return len(self.header["layers"])

    def is_better_than(self, other: _Candidate) -> bool:
        """It has fewer layers, is not much larger, and gives up no length that users could notice."""
        size, other_size = (sum(tensor.size for tensor in each.tensors.values()) for each in (self, other))
        reach, other_reach = (each.plan.registers.target.length for each in (self, other))
        as_long = reach >= other_reach or (other_reach < math.inf and reach >= _BEYOND_ANY_WORD)
        return self.layers < other.layers and size <= max(2 * other_size, _SMALL_MODEL) and as_long


def _emitted(samples: Samples, length: int | None, dialect: str, target: Target) -> _Candidate:
    for plan in Planner(samples, target).plans(length, dialect):
        if not isinstance(emitted := emit(plan.registers), Refusal):
            return _Candidate(plan, *emitted)
    assert isinstance(emitted, Refusal)
    raise emitted


def _realistic(
    built: Built,
    seed: object,
    width: object,
    *,
    attention: object = None,
    max_len: object = None,
    dtype: object = None,
    alphabet: object = None,
    output: object = None,
) -> tuple[Samples, Weights]:
    from rasp.compiler.realistic import realistic_weights

    if attention is not None and options.attention_kind(attention) != "softmax":
        raise RaspError("a realistic model has softmax attention", hint="leave `attention` out")
    floats = options.float_format("float32" if dtype is None else dtype)
    built, length = _as_asked(built, max_len, alphabet, output)
    if length is None:
        raise NeedsLength("a realistic model needs a max_len", hint="state one, as in --max-len 32")
    width = None if width is None else options.whole_number("width", width, 1)
    header, tensors = realistic_weights(built, length, floats, options.whole_number("seed", seed, 0), width)
    return Samples(built, length), _weights(built, header, tensors, length)


def _as_asked(built: Built, max_len: object, alphabet: object, output: object) -> tuple[Built, int | None]:
    """The program with the alphabet and the output of its model, and the model's length if one is stated."""
    length = options.stated_length(built.model_max_len(options.stated_length(max_len)))
    chosen, symbols = options.chosen_output(built, output), options.chosen_alphabet(built, alphabet)
    built = replace(built, alphabet=symbols, output=chosen)
    if built.next and (alphabet is not None or output is not None):
        check(built)  # the rules of a decoder depend on both
    return built, length


def _weights(built: Built, header: dict[str, Any], tensors: Mapping[str, Array], max_len: float | None) -> Weights:
    header |= {"max_len": max_len, "output": built.select(None).name, "source": built.source.text}
    if built.next:
        header["halt"] = list(built.halt)
    return Weights(header, tensors)
