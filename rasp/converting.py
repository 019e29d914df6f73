"""A `.cr` program in our own notation."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from itertools import count, takewhile

from rasp.builder.names import usable_names
from rasp.checker import describe
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Op, walk
from rasp.graph.printer import Notes, print_program
from rasp.words import show

_COMMENT = re.compile(r'(?:[^"/]|"[^"]*")*//+(.*)')


def in_our_notation(built: Built) -> str:
    """It keeps the names, where they are free, and the comments."""
    names = usable_names(built.sequences)
    sequences = {names[name]: replace(binding, name=names[name]) for name, binding in built.sequences.items()}
    info = describe(built, *(binding.node for binding in built.sequences.values()))
    opening, comments, closing = _comments(built.source.text)
    notes = {names[name]: " ".join(texts) for name, texts in comments.items()}
    free = (name for number in count(1) if (name := f"_tested{number}") not in sequences)
    for (token, test), name in zip(_idle_tests(built), free):
        sequences[name] = replace(test, name=name)
        notes[name] = f"Nothing depends on {show(token)}, but testing it decides how a word with no spaces is cut."
    renamed = replace(
        built,
        sequences=sequences,
        bindings=tuple(replace(binding, name=names.get(binding.name, binding.name)) for binding in built.bindings),
        output=built.output and sequences[names[built.output.name]],
        dialect=None if info.dialect == "rasp" else "crasp",
        options=info.options,
    )
    ending = "".join(f"# {line}\n" for text in closing for line in text.splitlines())
    return print_program(renamed, notes=Notes(opening, notes)) + ending


def _idle_tests(built: Built) -> list[tuple[str, Binding]]:
    """Those of the tokens that no sequence reads in the end, such as "a" in `x = "a" && false`."""
    graph, read = built.graph, set(walk(binding.node for binding in built.sequences.values()))
    tests = {
        token: graph.apply(Op.EQ, graph.apply(Op.STR, graph.token), graph.const(token))
        for token in sorted(built.tested_tokens)
    }
    return [(token, replace(built.bindings[0], node=test)) for token, test in tests.items() if test not in read]


def _comments(text: str) -> tuple[list[str], dict[str, list[str]], list[str]]:
    """What opens the file, what stands above or beside the definitions of each name, and what follows the last."""
    lines = text.strip().split("\n")
    opening = [line.strip().lstrip("/").strip() for line in takewhile(lambda line: re.match(r"\s*//", line), lines)]
    by_name, held = defaultdict[str, list[str]](list), []
    for line in lines[len(opening) :]:
        if comment := _COMMENT.match(line):
            held.append(comment[1].strip())
        if head := re.match(r"\s*(\w+)\s*=", line):
            by_name[head[1]] += held
            held = []
    return opening, by_name, held
