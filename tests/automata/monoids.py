"""The classes by their definitions, over the listed monoid. An element is a tuple: where it sends each state."""

from itertools import count

import numpy as np


def then(f, g):
    return tuple(g[state] for state in f)


def generated(generators):
    found, queue = set(generators), list(generators)
    for element in queue:
        new = {then(element, generator) for generator in generators} - found
        found |= new
        queue += new
    return found


def cycles(element):
    high = element
    for _ in range(len(element).bit_length()):
        high = then(high, high)
    return then(high, element) != high


def is_solvable(group):
    while len(group) >= 60:
        inverses = {g: tuple(sorted(range(len(g)), key=g.__getitem__)) for g in group}
        derived = generated({then(then(g, h), inverses[then(h, g)]) for g in group for h in group})
        if len(derived) == len(group):
            return False
        group = derived
    return True


def reachable(rows, state):
    found = [state]
    for source in found:
        found += set(rows[source]) - set(found)
    return set(found)


def counts_suffice(rows):
    """Two states stay in a block if adding the equation V(p) = V(q) leaves the rank as it is."""
    unit = np.eye(len(rows))
    for component in {frozenset(q for q in reachable(rows, p) if p in reachable(rows, q)) for p in range(len(rows))}:
        edges = [(p, letter, q) for p in component for letter, q in enumerate(rows[p]) if q in component]
        together = {(p, q) for p in component for q in component if p != q}
        while together:
            equations = [0 * unit[0]] + [
                unit[q] - unit[p] - unit[s] + unit[r]
                for p, a, q in edges
                for r, b, s in edges
                if a == b and (p, r) in together
            ]
            rank = np.linalg.matrix_rank(equations)
            kept = {(p, q) for p, q in together if np.linalg.matrix_rank([*equations, unit[p] - unit[q]]) == rank}
            if kept == together:
                return False
            together = kept
    return True


def classes(dfa):
    rows = dfa.transitions
    letters = set(zip(*rows))
    monoid = generated(letters)
    by_length = [None, letters]
    for length in count(1):
        while len(by_length) <= 2 * length:
            by_length.append({then(element, letter) for element in by_length[-1] for letter in letters})
        if by_length[length] == by_length[2 * length]:
            break
    stable = by_length[length]
    images = {tuple(sorted(set(element))) for element in monoid}
    groups = [
        {tuple(image.index(f[state]) for state in image) for f in monoid if {f[state] for state in image} == set(image)}
        for image in images
        if len(image) > 4
    ]
    distinct = list(dict.fromkeys(rows))
    return {
        "r_trivial": not any(p in reachable(rows, q) for p in dfa.states for q in rows[p] if q != p),
        "crasp_end_marker": counts_suffice(rows),
        "crasp": counts_suffice([[distinct.index(rows[target]) for target in row] for row in distinct]),
        "star_free": not any(map(cycles, monoid)),
        "ac0": not any(map(cycles, stable)),
        "solvable": all(map(is_solvable, groups)),
    }
