"""A `.cr` program in our own notation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rasp.builder.names import usable_names
from rasp.checker import describe
from rasp.graph.built import Built
from rasp.graph.printer import Notes, print_program

_COMMENT = re.compile(r'(?:[^"/]|"[^"]*")*//+(.*)')


def in_our_notation(built: Built, directives: bool = True) -> str:
    """It keeps the names, where they are free, and the comments."""
    names = usable_names(built.sequences)
    sequences = {names[name]: replace(binding, name=names[name]) for name, binding in built.sequences.items()}
    info = describe(built, *(binding.node for binding in built.sequences.values()))
    (_, heading), *comments = _comments(built)
    renamed = replace(
        built,
        sequences=sequences,
        bindings=tuple(replace(binding, name=names.get(binding.name, binding.name)) for binding in built.bindings),
        output=sequences[names[built.output.name]] if built.output and directives else None,
        dialect="crasp" if directives and info.dialect != "rasp" else None,
        options=info.options,
        spaced=directives,
    )
    return print_program(renamed, notes=Notes([heading], {names[name]: text for name, text in comments}))


def _comments(built: Built) -> Iterator[tuple[str, str]]:
    """What opens the file, with no name. Then what stands above or beside each definition, with its name."""
    lines = built.source.text.strip().split("\n")
    opening = next((number for number, line in enumerate(lines) if not line.lstrip().startswith("//")), len(lines))
    yield "", " ".join(line.strip().lstrip("/") for line in lines[:opening]).strip()
    held = []
    for line in lines[opening:]:
        if comment := _COMMENT.match(line):
            held.append(comment[1].strip())
        if head := re.match(r"\s*(\w+)\s*=", line):
            yield head[1], " ".join(held)
            held = []
