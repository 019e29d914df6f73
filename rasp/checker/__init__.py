"""Dialect rules, decoder rules, depth and causality, all read off the built graph."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rasp.checker.decoders import require_decoder_rules
from rasp.checker.dialects import dialect_errors, require_dialect
from rasp.checker.info import Info, describe
from rasp.checker.verdicts import gives_verdict, one_pass
from rasp.errors import RaspError
from rasp.graph.built import Built

__all__ = ["Info", "broken_rules", "check", "describe", "gives_verdict", "one_pass", "require_dialect"]


def broken_rules(built: Built) -> Iterator[RaspError]:
    yield from dialect_errors(built)
    try:
        require_decoder_rules(built)
    except RaspError as error:
        yield error


def check(built: Built) -> Info:
    """Raises a RaspError at the first broken rule, and otherwise describes the output, with a decoder's step."""
    for error in broken_rules(built):
        raise error
    info = describe(built, *(binding.node for binding in (built.output, built.next) if binding))
    # A bound on one pass says nothing about the verdict after a chain of thought.
    return replace(info, classes=()) if built.next else info
