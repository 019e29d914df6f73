"""Keeps the knowledge small, and keeps every target within reach of a table.

A *summary* is a sequence that numbers the situations, so whatever is wanted later is a table of it and the letter. Once
there is one, the situations that no later level needs to tell apart can be merged, and the signals that told them apart
dropped.

There may still be thousands of situations with the same few sets of possible states, if they differ in which set comes
next. Then a sequence `move` gives the letter together with a *hint* of the next set, and takes the letter's place. With
that, the sets alone are the situations.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rasp.automata.tables import Codes
from rasp.synthesis.draft import Draft
from rasp.synthesis.expressions import Expresser
from rasp.synthesis.knowledge import Knowledge
from rasp.synthesis.machine import Machine
from rasp.synthesis.signals import Role, Signal
from rasp.synthesis.wording import state_set
from rasp.words import Atom

# With up to this many situations nothing is merged, so that formulas can read every signal.
ROOMY = 64
_CASES_LISTED, _LONGEST_LABEL = 200, 12


def summarised(draft: Draft, knowledge: Knowledge) -> Knowledge:
    """With a new summary. The last one and the latest signal determine the situation."""
    return _with_summaries(draft, knowledge, knowledge, np.arange(len(knowledge)))


def condensed(draft: Draft, knowledge: Knowledge, latest: Sequence[Signal], *, may_hint: bool) -> Knowledge:
    """Like `summarised`, with fewer situations if there are many. The `latest` signals are the last to be dropped."""
    if len(knowledge) <= ROOMY:
        return summarised(draft, knowledge)
    smaller, places = knowledge.merged(latest)
    if len(smaller) > 2 * ROOMY:
        smaller, places = knowledge.merged([])
    if len(smaller) > ROOMY and may_hint and (hinted := _hinted(draft, knowledge, smaller.moves.size)):
        return hinted
    return _with_summaries(draft, knowledge, smaller, places)


def _with_summaries(draft: Draft, before: Knowledge, after: Knowledge, places: Codes) -> Knowledge:
    """The smaller summary that only follows the possible states is mostly enough. It is added if a table gives it."""
    core, classes = after.merged([])
    summaries = [_summary(draft, before, after, places, after.column(range(len(after))))]
    if len(core) < len(after):
        summaries.insert(0, _summary(draft, before, core, classes[places], after.column(classes)))
    signals = [signal for signal in after.signals if signal.role is not Role.SUMMARY]
    return replace(after, signals=[*signals, *filter(None, summaries)])


def _summary(draft: Draft, before: Knowledge, numbered: Knowledge, places: Codes, cells: Codes) -> Signal | None:
    """The number of the situation of `numbered`, which `places` gives for each situation of `before`."""
    count = len(numbered)
    values: tuple[Atom, ...] = tuple(range(count))
    if count == 1:
        return Signal(draft.graph.const(0), cells, values, Role.SUMMARY)
    sets = [state_set(numbered.machine, states) for states in numbered.possible[:_CASES_LISTED]]
    name, comment = "known", f"What is known of the tokens before i, as one of {count:,} cases."
    if len(set(sets)) == count and all(map(str.isdigit, sets)):
        name, comment, values = "state", "The state before i.", tuple(map(int, sets))
    elif count <= ROOMY // 2 and max(map(len, sets)) <= _LONGEST_LABEL:
        name, comment = "possible", "The states that are still possible before i."
        comment += " Primes mark cases that go on differently." * (len(set(sets)) < count)
        values = tuple(text.strip("{}").replace(",", "") + "'" * sets[:k].count(text) for k, text in enumerate(sets))
    table = Expresser(draft, before.signals).tabulate(before.column(places), values)
    return table and Signal(draft.named(table.node, name, comment), cells, values, Role.SUMMARY)


def _hinted(draft: Draft, before: Knowledge, cases_to_beat: int) -> Knowledge | None:
    """None if the hints would multiply the letters by more than they divide the situations."""
    letter = before.signals[0]
    sets = {states: place for place, states in enumerate(dict.fromkeys(before.possible))}
    places, plain = [sets[states] for states in before.possible], letter.cells[0].tolist()
    followers: dict[tuple[int, int], dict[int, int]] = {}  # by set and plain letter: the hint of each next set
    hints = np.zeros_like(before.moves)
    for (situation, old), target in np.ndenumerate(before.moves):
        if target >= 0:
            known = followers.setdefault((places[situation], plain[old]), {})
            hints[situation, old] = known.setdefault(places[target], len(known))
    # Each plain letter has a run of new letters, one for each of its hints.
    widths = [hints[:, np.equal(plain, code)].max() + 1 for code in range(max(plain) + 1)]
    firsts, letters = np.cumsum([0, *widths]), np.repeat(np.arange(len(widths)), widths)
    if len(sets) * len(letters) > cases_to_beat:
        return None
    moves = np.full((len(sets), len(letters)), -1)
    for (place, code), known in followers.items():
        moves[place, firsts[code] : firsts[code] + len(known)] = list(known)
    rows = np.array(before.machine.moves)[:, [plain.index(code) for code in letters]].tolist()
    after = Knowledge(Machine(rows, before.machine.rivals, before.machine.numbers), moves, list(sets), most=before.most)

    summary = _summary(draft, before, after, np.array(places), after.column(range(len(sets))))
    move = Expresser(draft, summarised(draft, before).signals).tabulate(
        firsts[plain] + hints, tuple(range(len(letters)))
    )
    assert summary
    assert move
    draft.named(move.node, "move", "The token, with a hint of which states are possible after it.")
    signals = [
        replace(letter, cells=np.tile(letters, (len(sets), 1))),
        Signal(move.node, np.tile(np.arange(len(letters)), (len(sets), 1)), move.values, Role.MOVE),
        summary,
    ]
    return replace(after, signals=signals)
