"""Counters that undo a group of permutations, one abelian layer at a time.

If the order of the moves is ignored, what is left of a group is a product of cyclic groups, and a sum modulo m follows
each. Once the program knows those sums, only the commutators remain. A solvable group is used up by repeating this.
For S₃, made by a swap and a rotation, the first counter is the parity of the swaps. The second adds 1 or -1 modulo 3
at each rotation, according to that parity.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from rasp.automata.tables import Codes
from rasp.synthesis.cascade.frames import Twist
from rasp.synthesis.knowledge import TooLarge
from rasp.synthesis.signals import ANY

_WEIGHTS_TRIED = 4_096

Permutation = tuple[int, ...]


@dataclass(frozen=True)
class Remainder:
    """A sum modulo `modulus` of `steps[situation, letter]`. Without steps it is the position."""

    modulus: int
    steps: Codes | None = None


def remainders(twists: Sequence[Twist], shape: tuple[int, ...], most: int) -> list[Remainder]:
    """The position serves where it can. Twists lie in different situations, so they can share a counter.

    A group may have `most` elements.
    """
    periods: set[int] = set()
    counters: list[tuple[int, Codes]] = []
    for twist in twists:
        for modulus, amounts in _cyclic_quotients(twist.permutations, most):
            if period := _period(twist.cycles.sum(axis=1).tolist(), amounts.tolist(), modulus):
                periods.add(period)
                continue
            steps = _steps(twist, amounts, modulus, shape)
            for other_modulus, others in counters:
                if other_modulus == modulus and ((steps == others) | (steps == ANY) | (others == ANY)).all():
                    np.maximum(others, steps, out=others)
                    break
            else:
                counters.append((modulus, steps))
    needed = [period for period in sorted(periods) if not any(other % period == 0 for other in periods - {period})]
    return [*map(Remainder, needed), *(Remainder(*counter) for counter in counters)]


def _steps(twist: Twist, amounts: Codes, modulus: int, shape: tuple[int, ...]) -> Codes:
    """Any steps will do that add up to the same around each cycle. Those that depend on the letter alone read best."""
    steps = np.full(shape, ANY)
    letters = sorted({letter for _, letter in twist.moves})
    if modulus ** len(letters) <= _WEIGHTS_TRIED:
        cycles = np.unique(np.column_stack([twist.cycles[:, letters] % modulus, amounts]), axis=0)
        weights = np.array(sorted(product(range(modulus), repeat=len(letters)), key=np.count_nonzero))
        fits = (weights @ cycles[:, :-1].T % modulus == cycles[:, -1]).all(axis=1)
        if fits.any():
            steps[:, letters] = weights[fits.argmax()]
            return steps
    steps[tuple(zip(*twist.moves))] = amounts
    return steps


def _period(lengths: Sequence[int], amounts: Sequence[int], modulus: int) -> int | None:
    """The least s for which a cycle's length modulo s gives its amount, if there is one."""
    unit = math.gcd(*lengths)
    for per_unit in range(1, modulus):
        if all((length // unit * per_unit - amount) % modulus == 0 for length, amount in zip(lengths, amounts)):
            # A prime of the unit that the modulus lacks can be divided out.
            return modulus * math.gcd(unit, modulus ** unit.bit_length())
    return None


def _cyclic_quotients(permutations: Sequence[Permutation], most: int) -> Iterator[tuple[int, Codes]]:
    """Maps of the group onto cyclic groups, which together lose only the commutators: the order of each, and its
    value on each of the permutations.
    """
    generators: list[Permutation] = []
    exponents, relations = _listed(generators, len(permutations[0]), most)
    for permutation in permutations:
        if permutation not in exponents:
            generators.append(permutation)
            exponents, relations = _listed(generators, len(permutation), most)
    moduli, weights = _diagonalised(np.array(sorted(relations)))
    if max(moduli) == 1:
        raise TooLarge("its group is not solvable")
    for modulus, column in zip(moduli, weights.T):
        if modulus > 1:
            amounts = np.array([exponents[permutation] for permutation in permutations]) @ column % modulus
            unit = next((amount for amount in amounts.tolist() if math.gcd(amount, modulus) == 1), 1)
            yield modulus, amounts * pow(unit, -1, modulus) % modulus


def _listed(
    generators: Sequence[Permutation], seats: int, most: int
) -> tuple[dict[Permutation, tuple[int, ...]], set[tuple[int, ...]]]:
    """For each element of the group, how often one product for it takes each generator. Also the differences between
    such counts for equal products.
    """
    elements = [tuple(range(seats))]
    exponents = {elements[0]: (0,) * len(generators)}
    relations = set()
    for element in elements:
        for place, generator in enumerate(generators):
            following = tuple(generator[seat] for seat in element)
            counts = tuple(count + (index == place) for index, count in enumerate(exponents[element]))
            if following in exponents:
                relations.add(tuple(new - old for new, old in zip(counts, exponents[following])))
            else:
                exponents[following] = counts
                elements.append(following)
        if len(elements) > most:
            raise TooLarge(f"its words make a group of over {most:,} permutations")
    return exponents, relations


def _diagonalised(relations: Codes) -> tuple[list[int], Codes]:
    """Euclid's algorithm on rows and columns, as for Smith's normal form. Gives the diagonal, and what was done to the
    columns: column k of that sends every relation to 0 modulo entry k of the diagonal.
    """
    size = relations.shape[1]
    both = np.vstack([relations, np.eye(size, dtype=int)]).astype(object)
    matrix = both[:-size]
    for k in range(size):
        while matrix[k + 1 :, k].any() or matrix[k, k + 1 :].any() or not matrix[k, k]:
            rows, columns = np.nonzero(matrix[k:, k:])
            least = abs(matrix[k:, k:][rows, columns]).argmin()
            row, column = k + rows[least], k + columns[least]
            both[[k, row]] = both[[row, k]]
            both[:, [k, column]] = both[:, [column, k]]
            matrix[k + 1 :] -= np.outer(matrix[k + 1 :, k] // matrix[k, k], matrix[k])
            both[:, k + 1 :] -= np.outer(both[:, k], matrix[k, k + 1 :] // matrix[k, k])
    moduli = [abs(matrix[k, k]) for k in range(size)]
    return moduli, (both[-size:] % moduli).astype(np.int64)
