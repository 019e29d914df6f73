"""The attention of a program, or of a model's heads, on one word, in the one form that every drawing takes."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import NDArray

from rasp.compiler.provenance import purposes
from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Attend, Node, Reducer, walk
from rasp.interpreter import Evaluation
from rasp.pictures.drawn_word import DrawnWord
from rasp.pictures.listing import written_at
from rasp.pictures.parts import Part
from rasp.pictures.text import printable, shortened
from rasp.runners import Runnable, runner_of
from rasp.runners.model import ModelRunner
from rasp.runners.program import ProgramRunner
from rasp.transformer.activations import Activations
from rasp.words import Atom

MAX_COMPUTED = 100_000_000  # values held in memory while drawing
_LONGEST_QUOTE = 100
_VERBS = {
    Reducer.COUNT: "counts",
    Reducer.EXISTS: "finds witnesses at",
    Reducer.SUM: "sums over",
    Reducer.MEAN: "averages over",
}


@dataclass(frozen=True)
class Pattern:
    title: str
    detail: str
    verb: str  # what it does with the positions that it attends to
    rows: Callable[[Sequence[int]], NDArray[Any]]  # for those queries, a Boolean or a weight for each key
    values: list[Any] | None = None  # the result at each position, where there is a single one
    start: bool = False  # whether row and column 0 are a start token

    @property
    def note(self) -> str:
        """Says what a grid of `exists` or `forall` marks, or an empty one would seem to have read nothing."""
        return f"marked: {self.verb.split()[1]}" if self.verb.startswith("finds") else ""


def subject_of(thing: object) -> ProgramRunner | ModelRunner:
    if isinstance(thing, Runnable) and isinstance(runner := runner_of(thing), ProgramRunner | ModelRunner):
        return runner
    raise RaspError(f"a picture is of a Program or a Model, not {type(thing).__name__}", hint="see `rasp.load`")


def require_room(what: str, values: int, most: int) -> None:
    if values > most:
        raise RaspError(
            f"{what} has {values:,} values on this word, and a picture holds at most {most:,}",
            hint="draw a shorter word, or name an output that needs less",
        )


def evaluate(built: Built, wanted: Sequence[Binding], word: DrawnWord) -> Evaluation:
    """Evaluates the sequences. A fault in the last one, the output, is raised as it is by `run` or by `generate`."""
    steps = sum(not node.pairwise for node in walk(binding.node for binding in wanted))
    require_room("the program", steps * len(word.tokens), MAX_COMPUTED)
    evaluation, output = Evaluation(built, word.tokens), wanted[-1]
    if word.prompt is None or (word.finished and evaluation.values(output.node)[-1] is None):
        evaluation.require(output.node, output.origin)
    return evaluation


def forward(model: ModelRunner, tokens: list[Atom]) -> Activations:
    weights = model.weights
    require_room("the residual stream", weights.width * (len(weights.layers) + 1) * len(tokens), MAX_COMPUTED)
    return model.forward(tokens)


def nearest(roots: Iterable[Node], named: Container[Node]) -> list[Node]:
    """The attentions and named sequences that `roots` are, or reach without passing through another."""

    def stops(node: Node) -> bool:
        return node in named or isinstance(node, Attend)

    return list(filter(stops, walk(roots, inputs=lambda node: () if stops(node) else node.inputs)))


def program_patterns(built: Built, wanted: Sequence[Binding], evaluation: Evaluation) -> dict[Node, Pattern]:
    """The pattern of every attention that the wanted sequences need, each after those that it reads."""
    owners = purposes(built, wanted)
    nodes = (node for node in walk(binding.node for binding in wanted) if isinstance(node, Attend))
    return {node: _of_node(node, owners[node].name, evaluation) for node in nodes}


def _of_node(node: Attend, owner: str, evaluation: Evaluation) -> Pattern:
    span = written_at(node.origin)
    detail = shortened(" ".join(span.text[: 4 * _LONGEST_QUOTE].split()), _LONGEST_QUOTE) if span else ""
    if not node.origin or span is not node.origin.span:
        detail = f"{node.reducer} inside {detail or 'the standard library'}"
    verb, values = _VERBS.get(node.reducer, "takes its value from"), evaluation.values(node)
    if node.reducer is Reducer.EXISTS and node.origin and node.origin.span.text.startswith("forall"):
        verb, values = "finds counterexamples at", [None if found is None else not found for found in values]
        detail = detail.replace("exists inside", "forall inside", 1)
    return Pattern(printable(owner), printable(detail), verb, partial(evaluation.attended, node), values)


def head_pattern(part: Part, activations: Activations) -> Pattern:
    assert part.head
    layer, index = part.head
    detail = " · ".join(filter(None, [part.serves, part.detail]))
    rows = partial(activations.attention[layer].rows, index)
    return Pattern(f"layer {layer}, head {index}", detail, "attends to", rows, start=activations.bos)
