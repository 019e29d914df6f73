"""Star-freeness. A language is star-free exactly if no word cycles states of its minimal automaton."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rasp.automata.tables import Budget, Codes, Undecided

# Transformations are only counted and never minimised, so more of them fit in the same time.
_TRANSFORMATIONS_PER_STATE = 4


def shortest_cycle(table: Codes, budget: Budget) -> tuple[list[int], list[int]] | None:
    """The letters of a shortest word that permutes two or more states in a cycle, and those states."""
    best: tuple[list[int], list[int]] | None = None
    outgrown = None
    for component in sorted(_components(table), key=len):
        # A cycle never leaves its component. State len(component) stands for all that lies outside.
        inner = np.full(len(table), len(component), np.min_scalar_type(len(component)))
        inner[component] = np.arange(len(component))
        letters = np.vstack([inner[table[component]], np.full(table.shape[1], len(component), inner.dtype)]).T
        try:
            if found := _search(letters, len(best[0]) - 1 if best else np.inf, budget):
                best = found[0], [component[state] for state in found[1]]
        except Undecided as error:
            outgrown = error
    if outgrown and not best:
        raise outgrown
    return best


def _search(letters: Codes, longest: float, budget: Budget) -> tuple[list[int], list[int]] | None:
    """Goes breadth first through what words do to the states. `letters[a]` is what letter a does."""
    size = letters.shape[1]
    queue = [(np.arange(size, dtype=letters.dtype), -1, -1, 0)]  # effect, its parent, the last letter, the length
    seen = set()
    for index, (effect, _, _, length) in enumerate(queue):
        if length >= longest:
            break
        for letter, longer in enumerate(letters[:, effect]):
            if longer.tobytes() in seen:
                continue
            seen.add(longer.tobytes())
            if states := _cycle(longer):
                word = [letter]
                while index:
                    _, index, letter, _ = queue[index]
                    word.append(letter)
                return word[::-1], states
            # With one state left inside, no longer word can cycle two.
            if np.count_nonzero(np.bincount(longer)[: size - 1]) > 1:
                queue.append((longer, index, letter, length + 1))
        budget.allow(states=len(seen) // _TRANSFORMATIONS_PER_STATE, cells=len(seen) * size // 8)
    return None


def _cycle(effect: Codes) -> list[int]:
    power = effect
    for _ in range(len(effect).bit_length()):
        power = power[power]
    moving = power[effect[power] != power]
    if not len(moving):
        return []
    states = [int(moving.min())]
    while (following := int(effect[states[-1]])) != states[0]:
        states.append(following)
    return states


def _components(table: Codes) -> Iterator[list[int]]:
    """The strongly connected components of two or more states, by Kosaraju's algorithm."""
    rows = table.tolist()
    sources: list[set[int]] = [set() for _ in rows]
    finished, seen, stack = [], {0}, [(0, iter(rows[0]))]
    while stack:
        state, targets = stack[-1]
        for target in targets:
            sources[target].add(state)
            if target not in seen:
                seen.add(target)
                stack.append((target, iter(rows[target])))
                break
        else:
            finished.append(stack.pop()[0])
    unplaced = seen
    for root in reversed(finished):
        if root in unplaced:
            unplaced.remove(root)
            component = [root]
            for state in component:
                found = sources[state] & unplaced
                unplaced -= found
                component += found
            if len(component) > 1:
                yield sorted(component)
