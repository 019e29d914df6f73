"""Reads a model at one length, finds the longest at which that succeeds, and prints the result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from rasp.automata.tables import Undecided
from rasp.checker import broken_rules, describe
from rasp.decompiler.cases import Reachable
from rasp.decompiler.reading import read_outputs
from rasp.decompiler.worksheet import NeedsLength, Worksheet
from rasp.errors import Origin, RaspError, Source, Span
from rasp.graph.built import Binding, Built
from rasp.graph.graph import Graph
from rasp.graph.nodes import walk
from rasp.graph.printer import Notes, print_program
from rasp.graph.values import Values
from rasp.transformer.floats import format_of
from rasp.transformer.weights import Weights
from rasp.words import TokenSet, show, show_some

_SOURCE = Source("<decompiled>", "")
_ORIGIN = Origin(Span(_SOURCE, 0, 0))
# Any count has few values on short words. A program for fewer tokens than this would be a mere list of them.
_SHORTEST = 100
_OUTPUTS = {"output": ("output", "The model's output."), "next": ("next_token", "The token that comes next.")}

# Given a program with no sequences yet, it follows the nodes that are added to its graph.
Explorer = Callable[[Built], Reachable]


def read_program(weights: Weights, length: int | None) -> Built:
    """A program that equals the model on every word up to that length, or else `Undecided` with the reason."""
    return _read(weights, length, None)[0]


def program_of(weights: Weights, explorer: Explorer) -> tuple[Built, dict[str, str]]:
    """A program that equals the model, up to its `max_len` if it has one, and the comment for each name."""
    try:
        return _read_longest(weights, explorer)
    except Undecided as error:
        hint = "`verify` can still search for a difference between the model and a program"
        raise RaspError(f"no program can be read off this model: {error.message}", hint=hint) from None


def source_of(weights: Weights, explorer: Explorer) -> str:
    """The text of `program_of`."""
    built, comments = program_of(weights, explorer)
    _require_own_tokens(built)
    heading = ["Read off the tensors of a model. Layers, heads and dimensions count from 0."]
    if built.max_len:
        heading.append(f"It equals the model, in {weights.dtype}, on every word of up to {built.max_len:,} tokens.")
    info = describe(built, *(binding.node for binding in built.sequences.values()))
    return print_program(replace(built, dialect=info.dialect, options=info.options), notes=Notes(heading, comments))


def _require_own_tokens(built: Built) -> None:
    """A model file may name tokens outside its alphabet. A program may only in a branch that is seen to be dead."""
    if built.next is None or not any(broken_rules(built)):
        return
    alphabet = built.alphabet or ()
    written = Values(alphabet)[built.next.node].values or ()
    for role, tokens in (("halts on", built.halt), ("may give as its next token", written)):
        if strays := [token for token in tokens if token not in TokenSet(alphabet)]:
            raise RaspError(
                f"no program can be read off this model: it {role} {show(strays[0])}, which is not in its alphabet",
                hint=f"a decoder's next and halt tokens must be among {show_some(alphabet)}",
            )


def _read_longest(weights: Weights, explorer: Explorer) -> tuple[Built, dict[str, str]]:
    with suppress(NeedsLength):
        return _read(weights, None, explorer)
    limit = weights.max_len or 1 << format_of(weights.dtype).bits
    with suppress(Undecided):
        return _read(weights, limit, None)
    lengths = [digits * 10**zeros for zeros in range(len(str(limit))) for digits in range(10, 100)]
    lengths = [length for length in lengths if _SHORTEST <= length < limit] or [limit]
    best, low, high = _read(weights, lengths[0], None), 0, len(lengths)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            best, low = _read(weights, lengths[middle], None), middle
        except Undecided:
            high = middle
    return best


def _read(weights: Weights, length: int | None, explorer: Explorer | None) -> tuple[Built, dict[str, str]]:
    """Also the comment for each name."""
    built = Built(Graph(), _SOURCE, alphabet=weights.alphabet, max_len=length)
    # An explorer may copy the graph, and must then share the nodes that masks and defaults are known by.
    built.graph.key(built.graph.position)
    built.graph.const(0)
    reachable = explorer(built) if explorer else None
    readouts = {key: weights.readouts[key] for key in _OUTPUTS if key in weights.readouts}
    sheet = Worksheet(built.graph, weights, length, reachable)
    outputs = read_outputs(sheet, weights, readouts)
    if reachable and sheet.has_lesser_ranks:
        # A compiled head tests again what it has found, so it is all one which of the worse keys it takes.
        with suppress(Undecided):
            plainer = Worksheet(built.graph, weights, length, reachable, best_rank_only=True)
            guesses = read_outputs(plainer, weights, readouts)
            if all(
                repr(one) == repr(other) for key in outputs for one, other in reachable([outputs[key], guesses[key]])
            ):
                sheet, outputs = plainer, guesses
    notes = [(node, *sheet.notes[node]) for node in walk(outputs.values()) if node in sheet.notes]
    notes = [note for note in notes if note[0] not in outputs.values()]
    notes += [(node, *_OUTPUTS[key]) for key, node in outputs.items()]
    totals, uses = Counter(stem for _, stem, _ in notes), Counter[str]()
    sequences, comments = {}, {}
    for node, stem, comment in notes:
        uses[stem] += 1
        name = f"{stem}_{uses[stem]}" if totals[stem] > 1 else stem
        sequences[name], comments[name] = Binding(name, node, _ORIGIN), comment
    decoder = sequences.get(_OUTPUTS["next"][0])
    halt = weights.halt if decoder else ()
    return replace(built, sequences=sequences, output=sequences["output"], next=decoder, halt=halt), comments
