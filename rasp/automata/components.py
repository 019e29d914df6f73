"""Strongly connected components: the largest sets of states in which each can be reached from each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from rasp.automata.tables import Codes

Rows = Sequence[Sequence[int]]


def components(table: Rows | Codes) -> list[list[int]]:
    """By Kosaraju's algorithm. Each comes before those that it leads to. Rows may differ in length."""
    rows: Rows = table.tolist() if isinstance(table, np.ndarray) else table
    sources: list[set[int]] = [set() for _ in rows]
    for state, row in enumerate(rows):
        for target in row:
            sources[target].add(state)
    unplaced, found = set(range(len(rows))), []
    for root in reversed(_finishing_order(rows)):
        if root in unplaced:
            unplaced.remove(root)
            component = [root]
            for state in component:
                joining = sources[state] & unplaced
                unplaced -= joining
                component += joining
            found.append(sorted(component))
    return found


def inner_effects(table: Codes, component: Sequence[int]) -> Codes:
    """Row a is what letter a does to the component's states, numbered from 0. One more state stands for all others."""
    outside = len(component)
    inner = np.full(len(table), outside, np.min_scalar_type(outside))
    inner[component] = np.arange(outside)
    return np.vstack([inner[table[component]], np.full(table.shape[1], outside, inner.dtype)]).T


def _finishing_order(rows: Rows) -> list[int]:
    """The states, in the order in which a depth-first search leaves them."""
    finished: list[int] = []
    seen = set()
    stack: list[tuple[int, Iterable[int]]] = [(-1, iter(range(len(rows))))]
    while stack:
        for target in stack[-1][1]:
            if target not in seen:
                seen.add(target)
                stack.append((target, iter(rows[target])))
                break
        else:
            finished.append(stack.pop()[0])
    return finished[:-1]
