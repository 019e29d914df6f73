"""The stages of compiling, in order: rewrite and lower for the target that the planner finds, emit, and test."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from rasp.checker import check, describe
from rasp.compiler import options
from rasp.compiler.emit import emit
from rasp.compiler.planner import Plan, Planner
from rasp.compiler.safety_net import require_agreement
from rasp.compiler.samples import Samples
from rasp.compiler.target import Refusal, Target
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.transformer.weights import Weights

_DIALECTS = ("brasp", "crasp", "rasp")


@dataclass(frozen=True)
class Compilation:
    samples: Samples  # of the program, with the alphabet and the output that were asked for
    plan: Plan
    weights: Weights


def compile_program(built: Built, **asked: object) -> Weights:
    """It takes the options of `run_stages`."""
    compilation = run_stages(built, **asked)
    require_agreement(compilation.samples, compilation.weights)
    return compilation.weights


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
    attention: object = "hard",
    max_len: object = None,
    dtype: object = "float64",
    alphabet: object = None,
    output: object = None,
) -> Compilation:
    kind, floats, length = (
        options.attention_kind(attention),
        options.float_format(dtype),
        options.stated_length(max_len),
    )
    length = options.stated_length(built.model_max_len(length))
    chosen, symbols = options.chosen_output(built, output), options.chosen_alphabet(built, alphabet)
    built = replace(built, alphabet=symbols, output=chosen)
    if built.next and (alphabet is not None or output is not None):
        check(built)  # the rules of a decoder depend on both
    infos = [describe(built, binding.node) for binding in (chosen, built.next) if binding]
    dialect = max((info.dialect for info in infos), key=_DIALECTS.index)
    averages_only = kind in ("average", "softmax") or (kind == "hard" and dialect == "crasp")
    target = Target(symbols, floats, kind == "softmax", averages_only, math.inf, exact_reals=dialect == "brasp")
    unique = replace(target, averages_only=False, unique_only=True)
    compiled = partial(_compiled, Samples(built), length, dialect)
    if kind == "unique" or (kind == "hard" and dialect == "brasp"):
        return compiled(unique)
    if kind != "hard" or any(info.attention == "average-hard" for info in infos):
        return compiled(target)
    try:
        return compiled(unique)
    except RaspError as refusal:
        # Counting the matches in a stretch of positions can stay exact a little further than looking them up does.
        with suppress(RaspError):
            return compiled(target, f"it has averaging heads, since with unique ones alone {refusal.message}")
        raise


def _compiled(samples: Samples, length: int | None, dialect: str, target: Target, *notes: str) -> Compilation:
    for plan in Planner(samples, target).plans(length, dialect):
        if not isinstance(emitted := emit(plan.registers), Refusal):
            break
    else:
        assert isinstance(emitted, Refusal)
        raise emitted

    header, tensors = emitted
    built, longest = samples.built, plan.registers.target.length
    header["max_len"] = length or (None if longest == math.inf else longest)
    header |= {"output": samples.output.name, "source": built.source.text}
    if notes:
        header["explanation"]["notes"] = list(notes)
    if built.next:
        header["halt"] = list(built.halt)
    return Compilation(samples, plan, Weights(header, tensors))
