"""Refuses a large program by compiling a part of it, where the whole would take a minute to turn out too large.

Both the width of a model and its neurons grow with the program, so its parameters grow as the square. A small part thus
tells how large a part would pass the limit. That guess only chooses what to try next: a program is refused only when a
part, asked for no more than one bit, really has too many parameters, and sample words show that the output depends on
it. The compiler would drop a part that cancels out, as x does in `x - x`. Samples can miss that, so the refusal
speaks of the part and not of the model.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from rasp.compiler.emit import parameter_count
from rasp.compiler.planner import Planner
from rasp.compiler.rewrite.encodings import LONGEST_EVALUATED
from rasp.compiler.samples import Samples, as_words, sample_words
from rasp.compiler.target import MAX_PARAMETERS, Refusal, Target
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.graph.nodes import Attend, Kind, Node, Op, Position, Token, walk
from rasp.graph.values import Values
from rasp.interpreter import Influence

LARGE_PROGRAM = 3000  # operations
_FIRST_SHARE, _LAST_SHARE = 1 / 12, 3 / 4  # of the operations, in the smallest and the largest part that is tried
_OVERSHOOT = 1.05
_TRIAL_LENGTH = 16  # where none is stated, no construction grows with the length
_WORDS, _WORD_LENGTH = 12, 24  # on which the output must be seen to depend on a part
_SMALL_PIECE = 1 / 20  # of a part


def refuse_oversized(built: Built, length: int | None, dialect: str, target: Target) -> None:
    roots = [binding.node for binding in (built.output, built.next) if binding]
    if (operations := sum(1 for _ in walk(roots))) < LARGE_PROGRAM:
        return
    values = Values(target.alphabet)
    parts = {node: size for node, size in _parts(roots).items() if size <= _LAST_SHARE * operations}
    if length and length <= LONGEST_EVALUATED:
        # A function of the position may vanish into the position encoding of what reads it, however large it is alone.
        of_word = _reading_tokens(roots)
        parts = {node: size for node, size in parts.items() if node in of_word}
    wanted = _FIRST_SHARE * operations
    while part := next((node for node, size in parts.items() if size >= wanted and _is_exact(node, values)), None):
        try:
            parameters = _parameters(_asking_for(built, part, values), length, dialect, target, values)
        except RaspError:  # the whole program gets the exact reason, if it has the same trouble
            return
        if parameters > MAX_PARAMETERS:
            if not _is_needed(part, built, roots, length):
                return
            raise Refusal(
                f"this part of the program passes the limit of {MAX_PARAMETERS:,} parameters:"
                f" with what it reads, it takes {parameters:,} alone",
                part.origin,
                hint="compile a smaller part of the program by naming it as the output",
            )
        wanted = parts[part] * max(1.25, _OVERSHOOT * math.sqrt(MAX_PARAMETERS / parameters))


def _parameters(built: Built, length: int | None, dialect: str, target: Target, values: Values) -> int:
    """Of the first plan that is within the limit, or else of the smallest."""
    counts = []
    for plan in Planner(Samples(built, length), target, values).plans(length or _TRIAL_LENGTH, dialect):
        counts.append(parameter_count(plan.registers))
        if counts[-1] <= MAX_PARAMETERS:
            break
    return min(counts)


def _asking_for(built: Built, part: Node, values: Values) -> Built:
    """With the cheapest output that depends on the part: whether it has one of its values, or an integer as it is."""
    assert built.output
    graph, listed = built.graph.copy(), values[part].values
    asked = graph.apply(Op.EQ, part, graph.const(listed[len(listed) // 2])) if listed else part
    return replace(built, graph=graph, output=replace(built.output, node=asked), next=None)


def _is_exact(node: Node, values: Values) -> bool:
    return bool(values[node].values) or values[node].kind in Kind.WHOLE


def _parts(roots: Sequence[Node]) -> dict[Node, int]:
    """The sequences that the roots read, inputs first, each with how many operations it is the first to read.

    Functions of the token alone do not count, since all of them together are one row of the embedding.
    """
    entered: dict[Node, int] = {}
    sizes: dict[Node, int] = {}

    def inputs(node: Node) -> Sequence[Node]:
        entered[node] = len(sizes)
        return node.inputs

    for node in walk(roots, inputs=inputs):
        if isinstance(node, Attend | Position) or any(read in sizes for read in node.inputs):
            sizes[node] = len(sizes) - entered[node] + 1
    return {node: size for node, size in sizes.items() if not node.pairwise and node.origin}


def _reading_tokens(roots: Sequence[Node]) -> set[Node]:
    found: set[Node] = set()
    for node in walk(roots):
        if isinstance(node, Token) or not found.isdisjoint(node.inputs):
            found.add(node)
    return found


def _is_needed(part: Node, built: Built, roots: Sequence[Node], length: int | None) -> bool:
    """The part falls into pieces at the sequences that the rest of the program reads. Each large piece must matter.

    It would not do to try the part alone: `(x + 1) - x` depends on `x + 1`, but not on x.
    """
    assert built.alphabet
    inside = {node for node in walk([part]) if not node.pairwise}
    shared = [node for node in walk(roots, inputs=lambda node: () if node in inside else node.inputs) if node in inside]
    borders = set(shared)
    pieces = {node: sum(1 for _ in walk(node.inputs, borders)) for node in shared}
    large = min(_SMALL_PIECE * len(inside), max(pieces.values()))
    words = sample_words(len(built.alphabet), min(length or _WORD_LENGTH, _WORD_LENGTH))
    influence = Influence(built, roots, as_words(built.alphabet, list(islice(words, _WORDS))))
    return all(influence.is_shown(node) for node, size in pieces.items() if size >= large)
