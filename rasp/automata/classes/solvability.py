"""Whether a group of permutations is solvable, from its generators and without listing it (Sims, 1990).

A normal subgroup N is grown from the trivial one. Take an element outside it. If its conjugates commute modulo N, they
extend N by an abelian layer. If two do not, their commutator lies one step deeper in the derived series, and is tried
first. A solvable group on n points has at most 2.5 log₃ n such steps (Dixon, 1968), so going deeper shows that the
group is not solvable.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rasp.automata.classes.permutations import Permutation, inverse, is_identity, power
from rasp.automata.tables import Budget, Work


@dataclass
class _Level:
    """Where the elements that fix the earlier levels' points can send this level's `point`.

    `steps[p]` is (g, k) if g to the power -k takes p to a place that was found earlier.
    """

    point: int
    steps: dict[int, tuple[Permutation, int]] = field(default_factory=dict)

    def reaches(self, place: int) -> bool:
        return place == self.point or place in self.steps

    def brought_home(self, g: Permutation) -> Permutation:
        """g, followed by elements of the group that take the point back."""
        while (place := int(g[self.point])) != self.point:
            step, exponent = self.steps[place]
            g = power(step, -exponent)[g]
        return g


@dataclass
class SolvableGroup:
    """`series` has the elements that were added. Each normalises the group of those before it."""

    levels: list[_Level] = field(default_factory=list)
    series: list[Permutation] = field(default_factory=list)

    def __contains__(self, g: Permutation) -> bool:
        for level in self.levels:
            if not level.reaches(int(g[level.point])):
                return False
            g = level.brought_home(g)
        return is_identity(g)

    def extended(self, element: Permutation) -> SolvableGroup:
        """By an element that normalises the group. Its powers then move each orbit to disjoint copies of it."""
        levels, g, depth = list(self.levels), element, 0
        while not is_identity(g):
            if depth == len(levels):
                levels.append(_Level(int(np.flatnonzero(g != np.arange(len(g)))[0])))
            old = levels[depth]
            steps, orbit, exponent = {}, g[[old.point, *old.steps]], 1
            while not old.reaches(int(orbit[0])):
                steps.update(dict.fromkeys(orbit.tolist(), (g, exponent)))
                orbit, exponent = g[orbit], exponent + 1
            levels[depth] = _Level(old.point, old.steps | steps)
            g, depth = old.brought_home(power(g, exponent)), depth + 1
        return SolvableGroup(levels, [*self.series, element])


def solvable_group(generators: Sequence[Permutation], budget: Budget) -> SolvableGroup | None:
    """The group that they generate, or None if it is not solvable."""
    group, work = SolvableGroup(), Work(budget)
    for generator in generators:
        deepest = 2.5 * math.log(len(generator), 3)
        pending = [generator]  # entry k lies in the k-th derived subgroup
        while pending:
            larger, commutator = _abelian_layer(group, pending[-1], generators)
            tests = (len(larger.series) - len(group.series) + 1) ** 2
            work.spend(tests * len(larger.levels) * (8 + len(generator) // 64))
            if commutator is None:
                group = larger
                pending.pop()
            elif len(pending) > deepest:
                return None
            else:
                pending.append(commutator)
    return group


def _abelian_layer(
    normal: SolvableGroup, element: Permutation, generators: Sequence[Permutation]
) -> tuple[SolvableGroup, Permutation | None]:
    """Extends `normal` by the element's conjugates. It stops at a commutator of two that lies outside `normal`."""
    group, conjugates = normal, [element]
    for g in conjugates:
        if g in group:
            continue
        for h in group.series[len(normal.series) :]:
            if (commutator := inverse(g[h])[h[g]]) not in normal:
                return group, commutator
        group = group.extended(g)
        conjugates += [generator[g[inverse(generator)]] for generator in generators]
    return group, None
