"""Any automaton, in depth log₂ of the longest word: each round doubles the stretch of tokens whose effect is known.

The effect of a stretch is where it leads each state, and takes a sequence for each. Where fewer points show the same
effects, those stand in for the states: the word problem of S₅ has 120 states, and is followed on five points.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rasp.automata import Dfa
from rasp.automata.tables import Budget, Codes, Undecided, explore, number_rows, restarted
from rasp.graph.nodes import Node, Op, Reducer
from rasp.synthesis.draft import Draft
from rasp.synthesis.expressions import Expresser
from rasp.synthesis.factors import Quotient
from rasp.synthesis.knowledge import TooLarge
from rasp.synthesis.signals import Signal
from rasp.words import Atom

MAX_POINTS, MAX_CHOICES = 64, 25_000

_EFFECTS_LISTED, _SEARCHES = 1_000, 12
_MOST_LISTED = 6
_FEWEST_POINTS = 5  # every group on fewer is solvable


def doubling(draft: Draft, dfa: Dfa, max_len: int) -> tuple[Node, bool]:
    """The verdict, and whether the points are the states of the automaton."""
    table = np.array(dfa.transitions)
    # State 0 may be there only to reject the empty word, and then another has the same moves.
    start = max(state for state, row in enumerate(dfa.transitions) if row == dfa.transitions[0])
    table, states = restarted(table, start)
    if smaller := _smaller_action(table):
        moves, effects, ends = smaller
        points = list(range(len(moves)))
    else:
        moves, points = states[table], states.tolist()
    if len(points) > MAX_POINTS:
        raise TooLarge(f"doubling follows at most {MAX_POINTS} states, and this automaton has {len(points):,}")
    if len(points) ** 2 * (max_len - 1).bit_length() > MAX_CHOICES:
        longest = 1 << MAX_CHOICES // len(points) ** 2
        raise TooLarge(f"doubling follows {len(points)} states up to a max_len of {longest:,}, and no further")
    images = _images(
        draft, dict(sorted(zip(points, moves.tolist()))), list(map(str, dfa.alphabet)), max_len, not smaller
    )
    if not smaller:
        return draft.is_among(images[start], sorted(dfa.accepting)), True
    signals = [Signal(images[point], effects[:, [point]], tuple(points)) for point in points]
    accepted = np.isin(states[ends], list(dfa.accepting)).astype(np.int64)
    return Expresser(draft, signals).express(accepted[:, None]).node, False


def _images(
    draft: Draft, moves: dict[int, list[int]], tokens: Sequence[str], max_len: int, are_states: bool
) -> dict[int, Node]:
    """For each point, where the whole word up to i leads it."""
    graph, noun = draft.graph, "state" if are_states else "point"
    images = {point: graph.const(point) for point in moves}
    moving = [point for point, row in moves.items() if set(row) != {point}]
    for point in moving:
        images[point] = draft.looked_up(draft.tokens, dict(zip(tokens, moves[point])))
        draft.named(images[point], f"from_{point}_by_1", f"Where the token at i leads {noun} {point}.")
    for span in (1 << power for power in range((max_len - 1).bit_length())):
        back = graph.apply(Op.EQ, graph.key(graph.position), draft.apply(Op.SUB, graph.position, span))
        latest: dict[Atom, Node] = dict(images.items())
        for point in moving:
            middle = graph.attend(Reducer.RIGHTMOST, back, graph.key(latest[point]), graph.const(point))
            tokens_before = f"the {span} tokens before the last {span}" if span > 1 else "the token before i"
            draft.named(middle, f"from_{point}_halfway_{2 * span}", f"Where {noun} {point} is led by {tokens_before}.")
            images[point] = _chosen(draft, middle, latest)
            comment = f"Where the last {2 * span} tokens lead {noun} {point}, or all of them if there are fewer."
            draft.named(images[point], f"from_{point}_by_{2 * span}", comment)
    return images


def _chosen(draft: Draft, key: Node, entries: dict[Atom, Node]) -> Node:
    """A dict reads best, but its entries are tried one after another. A sum tries them all in one layer."""
    if len(entries) <= _MOST_LISTED:
        return draft.looked_up(key, entries)
    terms = (draft.apply(Op.IF, draft.apply(Op.EQ, key, name), entry, 0) for name, entry in entries.items())
    return draft.joined(Op.ADD, terms)


def _smaller_action(table: Codes) -> tuple[Codes, Codes, Codes] | None:
    """Merges states as long as different effects stay different. Gives the table of the points that are left, each
    effect on those points, and the state to which each effect leads the start.
    """
    columns = table.T.tolist()
    try:
        listed, _ = explore(
            tuple(range(len(table))),
            lambda effect: (tuple(map(column.__getitem__, effect)) for column in columns),
            Budget(_EFFECTS_LISTED),
        )
    except Undecided:
        return None
    effects, finest = np.array(listed), Quotient.finest(table.tolist())

    def coarser(quotient: Quotient, state: int) -> Quotient:
        merged = quotient.merged((0, state)) if quotient.blocks[state] == state else None
        if (
            merged
            and number_rows(np.array(merged.blocks)[effects[:, sorted(set(merged.blocks))]]).max() == len(listed) - 1
        ):
            return merged
        return quotient

    best = finest
    for first in range(1, min(len(table), _SEARCHES + 1)):
        quotient = finest
        for state in [*range(first, len(table)), *range(1, first)]:
            quotient = coarser(quotient, state)
        best = min(best, quotient, key=lambda quotient: len(set(quotient.blocks)))
        if len(set(best.blocks)) <= _FEWEST_POINTS:
            break
    if best is finest:
        return None
    firsts, point_of = np.unique(best.blocks, return_inverse=True)
    return point_of[table[firsts]], point_of[effects[:, firsts]], effects[:, 0]
