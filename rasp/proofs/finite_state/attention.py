"""Unique hard attention on bimachines: the one step that programs and weights have in common.

Each position bids for each query, with a rank and a value. The best bid before a position is something that the left
automaton can remember, the best one after it is the mirror image, and the attention takes the best of those two and
the position's own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from rasp.automata.bimachine import Bimachine, aligned, coded, join
from rasp.automata.tables import Budget, Codes, explore, number_rows

BEFORE, HERE, AFTER = PLACES = (-1, 0, 1)


@dataclass(frozen=True)
class Offers:
    """By query and key: how highly a position ranks, or 0 if it is hidden, and the number of the value it offers."""

    ranks: Codes
    values: Codes


def best_offer(
    queries: Bimachine, keys: Bimachine, offers: Mapping[int, Offers], here: slice, rightmost: bool, budget: Budget
) -> Bimachine:
    """Like `queries`, it has cells for the letters `here`. `keys` has them for all."""
    left, right, (query, key) = aligned([queries, keys], budget)
    base = 1 + max((int(offer.values.max()) for offer in offers.values()), default=0)
    winners = [queries.map(lambda _: 0)]  # no bid, even where there is no place to look
    for place, offer in sorted(offers.items()):
        bids = np.where(offer.ranks > 0, offer.ranks.astype(np.int64) * base + offer.values, 0)
        if place == HERE:
            winner = Bimachine(left, right, coded(bids[query.codes, key.codes[:, here]])).minimised()
        elif place == BEFORE:
            winner = _best_before(Bimachine(left, right, key), query.codes, here, bids, base, rightmost, budget)
        else:
            mirror = Bimachine(left, right, key).mirrored()
            winner = _best_before(mirror, query.codes.T, here, bids, base, not rightmost, budget).mirrored()
        winners.append(winner)

    def best(bids: tuple[int, ...]) -> int | None:
        bid = max(bids[::-1] if rightmost else bids, key=lambda bid: bid // base)
        return bid % base if bid else None

    return join(winners, budget).map(best)


def _best_before(
    keys: Bimachine, queries: Codes, here: slice, bids: Codes, base: int, nearest: bool, budget: Budget
) -> Bimachine:
    """The best bid before each position. The left automaton keeps one for every query. A bid is rank * base + value."""
    kinds = number_rows(bids)
    distinct = coded(bids[np.unique(kinds, return_index=True)[1]])
    ranks = np.array(distinct.values) // base
    # Memories hold 1 + the bid's code, which keeps them narrow, and 0 while there is no bid.
    offered = np.where(ranks[distinct.codes] > 0, distinct.codes + 1, 0).T.astype(np.min_scalar_type(len(ranks)))
    held = np.array([0, *ranks])
    challenge = held + nearest
    states, left, memories = _remembering(
        keys, offered, lambda old, new: np.where(challenge[new] > held[old], new, old), budget
    )
    found = memories[np.arange(len(states))[:, None, None], keys.right.T[here], kinds[queries[states]]]
    return Bimachine(left, keys.right, coded(found, [0, *distinct.values])).minimised()


def states_before(sequence: Bimachine, table: Codes, budget: Budget) -> Bimachine:
    """The state that an automaton reaches on the values before each position. `table` has a column for each value."""
    columns = np.arange(len(sequence.values), dtype=np.min_scalar_type(max(table.shape)))[:, None]
    moves = table.astype(columns.dtype)
    _, left, memories = _remembering(sequence, columns, lambda old, new: moves[old, new], budget)
    return Bimachine(left, sequence.right, coded(memories[:, sequence.right.T, 0]))


def _remembering(
    keys: Bimachine, offered: Codes, update: Callable[[Codes, Codes], Codes], budget: Budget
) -> tuple[list[int], Codes, Codes]:
    """Extends the left automaton with a row of numbers that starts at 0, and is updated by each key's row of `offered`.

    A key depends on the right automaton's state, which is not known yet, so there is a row for each such state.
    Gives the old state of each new one, the new table, and the rows by new state and state of the right automaton.
    """
    shape = (len(keys.right), offered.shape[1])
    budget.allow(cells=keys.right.size * shape[1])
    targets, earlier = keys.left.tolist(), keys.right.T
    row = np.dtype((np.void, shape[0] * shape[1] * offered.itemsize))

    def successors(state: tuple[int, bytes]) -> Iterable[tuple[int, bytes]]:
        old = np.frombuffer(state[1], offered.dtype).reshape(shape)[earlier]
        new = update(old, offered[keys.cells.codes[state[0]]])
        return zip(targets[state[0]], np.frombuffer(new.tobytes(), row).tolist())

    start = (0, np.zeros(shape, offered.dtype).tobytes())
    states, left = explore(start, successors, budget, width=keys.right.size + shape[0] * shape[1])
    memories = np.frombuffer(b"".join(memory for _, memory in states), offered.dtype).reshape(-1, *shape)
    return [state for state, _ in states], left, memories
