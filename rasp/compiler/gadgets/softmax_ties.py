"""Makes softmax, or an averaging head, take one position as hard attention does.

Both spread their weight over equal scores. So the position is added to the score to break the tie, and under softmax
the scores are then scaled until every position but the best has a weight of exactly 0.
"""

from __future__ import annotations

import math

from rasp.compiler.ir.registers import ONE, LinearForm, Score, power_of_two
from rasp.transformer.floats import FloatFormat


def with_ties_broken(score: Score, position: LinearForm, length: float, rightmost: bool) -> Score:
    """Integer scores are spread length + 1 apart, so that the position orders equal ones and no others.

    On words of up to 3 tokens, the scores 1, 1, 0 become 4 + 0, 4 + 1 and 0 + 2: the second 1 wins.
    """
    return [*((query, key * (length + 1)) for query, key in score), (ONE, position * (1 if rightmost else -1))]


def saturating_scale(floats: FloatFormat, width: int, gap: float) -> int:
    """A factor for the scores that makes `exp` give 0 for any that is `gap` below the best.

    It allows for their division by the root of the head's width. It is a power of two, so it rounds nothing.
    """
    return power_of_two(floats.saturating_gap * math.sqrt(max(width, 1)) / gap)
