"""The keys whose bonus less their squared distance from a target is nearly the greatest, among the earlier keys.

All targets go down a tree together, a level at a time. Each keeps the boxes that may hold such a key.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rasp.transformer.weights import Array

_NEVER = np.iinfo(np.intp).max


@dataclass(frozen=True)
class _Level:
    """For each box: its corners, with the bonus as the last coordinate, and its earliest key."""

    lows: Array
    highs: Array
    earliest: Array
    times: Array


class Boxes:
    """A k-d tree over keys that each have a place, a bonus and a time. Box b has the halves 2b and 2b + 1."""

    def __init__(self, places: Array, bonuses: Array, times: Array) -> None:
        self._keys = np.vstack([places.T, bonuses])
        depth = (len(times) - 1).bit_length()
        # Copies that no query sees fill the tree up, so that every box of a level has the same size.
        order: Array = np.resize(np.arange(len(times)), 1 << depth)
        times = np.concatenate([times, np.full(len(order) - len(times), _NEVER)])
        self._levels: list[_Level] = []
        for level in range(depth + 1):
            boxes = np.arange(1 << level)
            order, times = order.reshape(len(boxes), -1), times.reshape(len(boxes), -1)
            keys, first = self._keys.take(order, 1), times.argmin(1)
            lows, highs = keys.min(2), keys.max(2)
            self._levels.append(_Level(lows, highs, order[boxes, first], times[boxes, first]))
            extents = highs - lows
            extents[:-1] **= 2  # In units of the score, as the bonus is.
            halves = keys[extents.argmax(0), boxes].argpartition(order.shape[1] // 2, 1)
            order, times = np.take_along_axis(order, halves, 1), np.take_along_axis(times, halves, 1)

    def contenders(
        self, targets: Array, limits: Array, floors: Array, reaches: Array, most: int
    ) -> tuple[Array, Array, Array]:
        """For each target, all keys with a time below its limit that come within its reach of the best and its floor.

        They are given as the targets' numbers, in order, and the keys' numbers. The third array marks the targets that
        were given up, because more than `most` boxes of one level could hold such a key.
        """
        floors, given_up = floors.copy(), np.zeros(len(targets), bool)
        askers: Array = np.arange(len(targets))
        boxes: Array = np.zeros(len(targets), np.intp)
        for level in self._levels:
            if level is not self._levels[0]:
                askers, boxes = askers.repeat(2), (2 * boxes[:, None] + [0, 1]).ravel()
            seen = level.times.take(boxes) < limits.take(askers)
            askers, boxes = askers.compress(seen), boxes.compress(seen)
            if not len(askers):
                break
            # A box holds no key better than its nearest corner or side, and one as good as its earliest key.
            earliest = level.earliest.take(boxes)
            upper, lower = level.highs[-1].take(boxes), self._keys[-1].take(earliest)
            for column, low, high, place in zip(targets.T, level.lows, level.highs, self._keys):
                target = column.take(askers)
                upper -= np.square(target - np.minimum(np.maximum(target, low.take(boxes)), high.take(boxes)))
                lower -= np.square(target - place.take(earliest))
            np.maximum.at(floors, askers, lower)
            kept = upper >= (floors - reaches).take(askers)
            crowded = np.bincount(askers.compress(kept), minlength=len(targets)) > most
            if crowded.any():
                given_up |= crowded
                kept &= ~crowded.take(askers)
            askers, boxes = askers.compress(kept), boxes.compress(kept)
        return askers, self._levels[-1].earliest.take(boxes), given_up
