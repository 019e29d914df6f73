"""Star-freeness. A language is star-free exactly if no word cycles states of its minimal automaton."""

from __future__ import annotations

import numpy as np

from rasp.automata.components import components, inner_effects
from rasp.automata.tables import Budget, Codes, Undecided

# An effect is where a word sends each state. Listing one costs about a quarter of what a state of an automaton does.
_EFFECTS_PER_STATE = 4


def shortest_cycle(table: Codes, budget: Budget) -> tuple[list[int], list[int]] | None:
    """The letters of a shortest word that permutes two or more states in a cycle, and those states."""
    best: tuple[list[int], list[int]] | None = None
    outgrown = None
    # A cycle never leaves its component, so each is searched alone.
    for component in sorted((states for states in components(table) if len(states) > 1), key=len):
        letters = inner_effects(table, component)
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
            if states := cycled_states(longer):
                word = [letter]
                while index:
                    _, index, letter, _ = queue[index]
                    word.append(letter)
                return word[::-1], states
            # A cycle needs two states. A word that leaves fewer in the component cannot be extended to one that cycles.
            if np.count_nonzero(np.bincount(longer)[: size - 1]) > 1:
                queue.append((longer, index, letter, length + 1))
        budget.allow(states=len(seen) // _EFFECTS_PER_STATE, cells=len(seen) * size // 8)
    return None


def cycled_states(effect: Codes) -> list[int]:
    """Two or more states that the effect moves round in a cycle, or none."""
    power = effect  # squared until it sends every state onto a cycle
    for _ in range(len(effect).bit_length()):
        power = power[power]
    moving = power[effect[power] != power]
    if not len(moving):
        return []
    states = [int(moving.min())]
    while (following := int(effect[states[-1]])) != states[0]:
        states.append(following)
    return states
