"""The AC⁰ test. A language is in AC⁰ exactly if, in each of its groups, a word's length settles its permutation.

In (aa)* the permutation depends on the length alone, so `i % 2` can stand in for it. In parity, "0" and "1" are equally
long and permute the states differently, so only counting can follow them.
"""

from __future__ import annotations

import numpy as np

from rasp.automata.classes.groups import Group, Loop
from rasp.automata.classes.permutations import Permutation, is_identity, power
from rasp.automata.tables import Budget


def is_periodic(group: Group) -> bool:
    """Whether loops of the same length always give the same permutation.

    Euclid's algorithm runs on the loops' lengths, and does to their permutations what it does to the lengths. It ends
    with one pair that generates all the others, unless a remainder of length 0 moves a state.
    """
    length, generator = len(group.loops[0].word), group.loops[0].permutation
    for loop in group.loops[1:]:
        other_length, other = len(loop.word), loop.permutation
        while other_length:
            times, remainder = divmod(length, other_length)
            length, generator, other_length, other = other_length, other, remainder, power(other, -times)[generator]
        if not is_identity(other):
            return False
    return True


def rival_words(group: Group, budget: Budget) -> tuple[list[int], list[int]]:
    """Two words of one length that permute the states differently. The group must not be periodic.

    They are the shortest such products of loops. The search keeps one product for each length, since a second would
    be equal to it or end the search.
    """
    loops = sorted(group.loops, key=lambda loop: (len(loop.word), loop.word))
    # For each length, the permutation and the last loop of a product.
    products: dict[int, tuple[Permutation, Loop]] = {0: (np.arange(len(group.states)), loops[0])}

    def spelled(length: int) -> list[int]:
        parts = []
        while length:
            parts.append(products[length][1].word)
            length -= len(parts[-1])
        return [letter for part in reversed(parts) for letter in part]

    length = 0
    while True:
        length += 1
        budget.allow(cells=length * len(loops))
        for loop in loops:
            if (rest := length - len(loop.word)) in products:
                permutation = loop.permutation[products[rest][0]]
                if not np.array_equal(products.setdefault(length, (permutation, loop))[0], permutation):
                    return spelled(length), [*spelled(rest), *loop.word]
