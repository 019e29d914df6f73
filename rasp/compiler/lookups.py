"""Constructions that turn a fraction into an exact integer by attending to the position of that number.

The score 2qp - p² is highest at p = q, and the head brings back p and p².
"""

from __future__ import annotations

from rasp.compiler.forms import NOTHING, ONE, START, Form, Head
from rasp.compiler.network import PAST_MASKS, Network, Score


def counter(network: Network, mask: str, mismatch: Score) -> Head:
    """Attends to the position that equals the number of matches. `mismatch` is 0 at a match, and else positive."""
    network.require_start()
    length = network.target.length
    # Each score near the best is off by at most 3 roundings of the count, and the best leads by 1 / (count + 1).
    network.require(8 * (length + 2) ** 2, "the count")
    matches = network.head(mask, "average", [(query, -key) for query, key in mismatch])
    share = network.average(matches, NOTHING, at_start=1, label=f"1 / ({network.site.label} + 1)")
    position, square = network.power(1), network.power(2)
    score = [(ONE, position * 2), (share + START, -square - position * 2)]
    mask = "j<=i" if mask in PAST_MASKS else "none"
    return network.unchecked_head(mask, "average", score, 1 / (8 * (length + 2)), anchored=True)


def quotient(network: Network, dividend: Form, divisor: Form, causal: bool, exponent: int = 1) -> Form:
    """floor(dividend / divisor), or its square. It must be no further from 0 than the last visible position."""
    network.require_start()
    anchored = not (dividend.wild or divisor.wild)
    label = f"{network.site.label} (lookup{'' if exponent == 1 else ' squared'})"

    def positive_part(numerator: Form) -> Form:
        if numerator.high < divisor.low:
            return NOTHING
        score = [(numerator * 2 - divisor + 1, network.power(1)), (divisor + START, -network.power(2))]
        head = network.head("j<=i" if causal else "none", "none", score, anchored)
        return network.read(head, network.power(exponent), label)

    above = positive_part(dividend)
    below = positive_part(divisor - 1 - dividend) if dividend.low < 0 else NOTHING
    return above - below if exponent == 1 else above + below
