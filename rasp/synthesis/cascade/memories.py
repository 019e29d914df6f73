"""One level of the cascade: a value that is set at some positions, and that later ones fetch with `rightmost`.

A move that does not keep its frame shows in which seats the state now is: those of the image of what was possible.
That set of seats, a *tile*, stays right until the next such move. The remembered value is a name for the tile.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from rasp.automata.tables import Codes
from rasp.graph.nodes import Attend, Key, Node, Reducer
from rasp.synthesis.cascade.frames import Frames
from rasp.synthesis.cascade.summaries import ROOMY
from rasp.synthesis.draft import OWNER, Draft
from rasp.synthesis.expressions import Expresser
from rasp.synthesis.knowledge import Knowledge
from rasp.synthesis.signals import ANY, BOOLEANS, Role, Signal
from rasp.synthesis.wording import Wording, listed, narrowing
from rasp.words import Atom, show

_FEW_VALUES, _VALUES_DESCRIBED = 6, 4


class Rounding(Enum):
    """Which tiles give way to a larger one. Fewer tiles make shorter lines, and smaller ones make fewer levels."""

    ALL = auto()
    START = auto()
    NONE = auto()


@dataclass(frozen=True)
class Tiling:
    """By case: whether the value is set, the frame that is entered, and the tile's number within that frame. Each is
    `ANY` where it does not matter. `start` is the frame and the tile before the first token.
    """

    sets: Codes
    frames: Codes
    tiles: Codes
    start: tuple[int, int]
    can_round: bool


def tiling(core: Knowledge, frames: Frames, places: Codes, rounding: Rounding) -> Tiling:
    """`places` gives the situation of `core` for each situation that the cases are wanted for."""
    start = (-1, 0)
    entered = {start: (0, 1)}  # by move: the situation that it enters, and the states that it may lead to
    sets = np.full(core.moves.shape, ANY)
    for (situation, letter), target in np.ndenumerate(core.moves):
        if target >= 0 and len(frames.seated[target]) > 1:
            sets[situation, letter] = not frames.keeps[situation, letter]
            if sets[situation, letter]:
                entered[situation, letter] = int(target), core.machine.image(core.possible[situation], letter)
    tile_of = {
        move: (frames.frame_of[target], frames.seats(target, image)) for move, (target, image) in entered.items()
    }
    proper: dict[int, set[frozenset[int]]] = {}
    for frame, seats in tile_of.values():
        if len(seats) < len(frames.seated[frame]):
            proper.setdefault(frame, set()).add(seats)
    largest = {
        (frame, seats): max((other for other in tiles if other >= seats), key=lambda tile: (len(tile), sorted(tile)))
        for frame, tiles in proper.items()
        for seats in tiles
    }
    by_frame: dict[int, set[frozenset[int]]] = {}
    for move, (frame, seats) in tile_of.items():
        if rounding is Rounding.ALL or (rounding is Rounding.START and move == start):
            tile_of[move] = frame, seats = frame, largest.get((frame, seats), seats)
        by_frame.setdefault(frame, set()).add(seats)
    numbers = {frame: {tile: k for k, tile in enumerate(sorted(own, key=sorted))} for frame, own in by_frame.items()}
    numbered = {move: (frame, numbers[frame][seats]) for move, (frame, seats) in tile_of.items()}
    first, cells = numbered.pop(start), np.full((*sets.shape, 2), ANY)
    for move, pair in numbered.items():
        cells[move] = pair
    can_round = any(seats != larger for (_, seats), larger in largest.items())
    return Tiling(sets[places], cells[places, :, 0], cells[places, :, 1], first, can_round)


def remember(draft: Draft, wording: Wording, knowledge: Knowledge, tiling: Tiling) -> tuple[Knowledge, list[Signal]]:
    """The knowledge with the new value in it, and the signals that it has gained."""
    expresser = Expresser(draft, knowledge.signals)
    condition = expresser.express(tiling.sets)
    value, first, values = _value(Expresser(draft, knowledge.signals, draft.burden(condition.node)), tiling)
    sets, offers = condition.cells.tolist(), value.cells.tolist()
    after, origins, held = knowledge.remembering(
        first, lambda situation, letter, old: offers[situation][letter] if sets[situation][letter] else old
    )
    condition, value = condition.at(origins), value.at(origins)
    is_flag = value.node is draft.graph.true and not first

    def fetched(inclusive: bool) -> Node:
        if is_flag:
            return draft.past(Reducer.EXISTS, condition.node, inclusive=inclusive)
        default = draft.graph.const(values[first])
        return draft.past(Reducer.RIGHTMOST, condition.node, value.node, default, inclusive=inclusive)

    memory = Signal(fetched(False), after.column(held), values)
    always = condition.node is draft.graph.true
    name, comment = _described(wording, after, memory, "seen" if is_flag else "after" if always else "since")
    if value.tokens:
        name = "previous" if always else "latest"
        comment = "The token before i." if always else "The latest token before i among those that set it."
    original, lag = _delay(draft, memory.node)
    if lag:
        name = f"{OWNER}_lag_{lag}"
        comment = f"What `{OWNER}` was {lag} position{'s' * (lag > 1)} before i."
    effect = narrowing(knowledge, after, origins, -held if memory.is_boolean else held)
    draft.named(memory.node, name, comment + effect, owner=original if lag else None)
    draft.named(condition.node, f"sets_{OWNER}", f"The positions at which `{OWNER}` is set.", True, memory.node)
    draft.named(value.node, f"new_{OWNER}", f"The value that `{OWNER}` gets, if it is set here.", True, memory.node)
    gained = [memory, *(signal for signal in (condition, value) if draft.depth(signal.node))]
    if not always:
        cells = np.where(condition.cells, value.cells, memory.cells)
        gained.append(Signal(fetched(True), cells, values, Role.INCLUSIVE))
        draft.named_twin(gained[-1].node, memory.node, f"{comment} The token at i counts too.")
    return after.adding(*gained), gained


def _value(expresser: Expresser, tiling: Tiling) -> tuple[Signal, int, tuple[Atom, ...]]:
    """What to store, the code of the default, and the values that the codes stand for.

    Frames share the codes freely, so a signal that exists may do as a name for the tiles, and needs no formula.
    """
    matters = tiling.tiles != ANY
    frames, tiles = tiling.frames[matters].tolist(), tiling.tiles[matters].tolist()
    count = max([*tiles, tiling.start[1]]) + 1
    for signal, code in _offers(expresser, count):
        cells = signal.cells if code is None else (signal.cells == code).astype(int)
        meanings = dict(zip(zip(frames, cells[matters].tolist()), tiles))
        if any(meanings[key] != tile for key, tile in zip(zip(frames, cells[matters].tolist()), tiles)):
            continue
        values = BOOLEANS if code is not None else signal.values or ()
        frame, tile = tiling.start
        fitting = [first for first in range(len(values)) if meanings.get((frame, first), tile) == tile]
        if code is not None and fitting and len(set(cells[matters].tolist())) > 1:
            return expresser.express(np.where(matters, cells ^ fitting[0], ANY)), 0, BOOLEANS
        if code is None and fitting:
            return signal, fitting[0], values
        if code is None:
            nothing = "" if isinstance(values[0], str) else -1
            if nothing not in values:
                return signal, len(values), (*values, nothing)
    if count <= 2:
        return expresser.express(np.where(matters, tiling.tiles ^ tiling.start[1], ANY)), 0, BOOLEANS
    values = tuple(range(count))
    return expresser.express(tiling.tiles, values), tiling.start[1], values


def _offers(expresser: Expresser, count: int) -> Iterator[tuple[Signal, int | None]]:
    """Signals that might name `count` tiles, shallowest first. Two tiles may need only a test for one code."""
    signals = [signal for signal in expresser.signals if signal.role in (Role.PLAIN, Role.REMAINDER)]
    signals.sort(key=lambda signal: expresser.draft.depth(signal.node))
    for signal in signals if count <= 2 else ():
        yield from ((signal, code) for code in range(min(len(signal.values or ()), _FEW_VALUES)))
    for signal in signals:
        # Spare values multiply the situations, which only a small program can afford.
        if 2 < len(signal.values or ()) <= (max(_FEW_VALUES, 2 * count) if len(signal.cells) <= ROOMY else count):
            yield signal, None


def _described(wording: Wording, knowledge: Knowledge, memory: Signal, stem: str) -> tuple[str, str]:
    """A name and a comment, from a short word that brings about each value."""
    if knowledge.has_hints:
        return "mode", "What the latest move that sets it has shown."
    held = memory.cells[:, 0]
    codes = sorted(set(held[knowledge.moves[knowledge.moves >= 0]].tolist()))
    words = {code: knowledge.cause(held == code) for code in codes[:_VALUES_DESCRIBED]}
    texts = {
        code: f"after {'...' if anywhere else 'the prefix '}{wording.word(word)}"
        for code, (word, anywhere) in words.items()
    }
    texts.setdefault(int(held[0]), "at the start")
    if memory.is_boolean:
        if stem == "seen":
            texts[0] = "until it is set"
        clauses = [f"{label} {texts[code]}" for code, label in ((1, "True"), (0, "false")) if code in texts]
        return wording.name(stem, words.get(1, ([], False))[0], "flag"), f"{', '.join(clauses)}."
    clauses = [f"{show((memory.values or ())[code])} {text}" for code, text in sorted(texts.items())]
    more = f" It has {len(codes)} values." * (len(codes) > _VALUES_DESCRIBED)
    return "recent" if stem == "after" else "mode", f"It is {listed(clauses)}.{more}"


def _delay(draft: Draft, node: Node) -> tuple[Node, int]:
    """The earliest memory of which this one is a copy, and by how many positions the copy lags."""
    lag = 0
    while isinstance(node, Attend) and node.condition is draft.before_i and isinstance(node.value, Key):
        if not isinstance(node.value.sequence, Attend):
            break
        node, lag = node.value.sequence, lag + 1
    return node, lag
