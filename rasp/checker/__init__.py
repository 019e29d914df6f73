"""Dialect rules, decoder rules, depth and causality, all read off the built graph."""

from __future__ import annotations

from dataclasses import replace

from rasp.checker.decoders import require_decoder_rules
from rasp.checker.dialects import require_declared_dialect, require_dialect
from rasp.checker.info import Info, describe
from rasp.checker.verdicts import gives_verdict, one_pass
from rasp.graph.built import Built

__all__ = ["Info", "check", "describe", "gives_verdict", "one_pass", "require_dialect"]


def check(built: Built) -> Info:
    """Raises a RaspError at the first broken rule, and otherwise describes the output, with a decoder's step."""
    require_declared_dialect(built)
    require_decoder_rules(built)
    info = describe(built, *(binding.node for binding in (built.output, built.next) if binding))
    # A bound on one pass says nothing about the verdict after a chain of thought.
    return replace(info, classes=()) if built.next else info
