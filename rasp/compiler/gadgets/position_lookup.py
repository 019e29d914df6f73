"""Heads that attend to the position of a computed number.

The score 2qp - p² is q² - (p - q)², so it is highest at the position p nearest to q. For q = 2 the positions 0 to 4
score 0, 3, 4, 3 and 0. Reading p and p² there rounds a fraction to an integer, and squares it.
"""

from __future__ import annotations

from rasp.compiler.gadgets.network import Network
from rasp.compiler.ir.registers import NOTHING, ONE, START, LinearForm, ScoredHead
from rasp.transformer.masks import Mask


def head_at(network: Network, mask: Mask, index: LinearForm) -> ScoredHead:
    """Attends to the token with that index, or else to the nearest position that it can see."""
    start = network.target.start
    place = index + int(start)
    score = [(place * 2, network.power(1)), (ONE + START if start else ONE, -network.power(2))]
    return network.head(mask, "none", score, anchored=not place.wild)


def quotient(
    network: Network, dividend: LinearForm, divisor: LinearForm, causal: bool, exponent: int = 1
) -> LinearForm:
    """floor(dividend / divisor), or its square. It must be no further from 0 than the last visible position.

    The start token stands for the quotient 0. A negative quotient is looked up as its negation, by a second head.
    """
    anchored = not (dividend.wild or divisor.wild)
    label = f"{network.purpose.label} (lookup{'' if exponent == 1 else ' squared'})"

    def positive_part(numerator: LinearForm) -> LinearForm:
        if numerator.high < divisor.low:
            return NOTHING
        score = [(numerator * 2 - divisor + 1, network.power(1)), (divisor + START, -network.power(2))]
        head = network.head(Mask.UP_TO if causal else Mask.NONE, "none", score, anchored)
        return network.read(head, network.power(exponent), label)

    above = positive_part(dividend)
    below = positive_part(divisor - 1 - dividend) if dividend.low < 0 else NOTHING
    return above - below if exponent == 1 else above + below
