"""Where a count becomes an integer. A head can only average, so counting takes two heads, and a start token.

The first attends evenly to the c matches and the start token, and so reads r = 1 / (c + 1). The second gives position p
the score 2p - r(p² + 2p), which is highest at p = c, and can read c and c² there. With 2 matches r is 1/3, and the
positions 0 to 4 score 0, 1, 4/3, 1 and 0.
"""

from __future__ import annotations

from rasp.compiler.gadgets.network import Network
from rasp.compiler.ir.registers import NOTHING, ONE, START, Score, ScoredHead
from rasp.transformer.masks import Mask


def counter(network: Network, mask: Mask, mismatch: Score) -> ScoredHead:
    """Attends to the position that equals the number of matches. `mismatch` is 0 at a match, and else positive."""
    length = network.target.length
    # Each score near the best is off by at most 3 roundings of the count, and the best leads by 1 / (count + 1).
    network.require(8 * (length + 2) ** 2, "the count")
    matches = network.head(mask, "average", [(query, -key) for query, key in mismatch])
    share = network.average(matches, NOTHING, at_start=1, label=f"1 / ({network.purpose.label} + 1)")
    position, square = network.power(1), network.power(2)
    score = [(ONE, position * 2), (share + START, -square - position * 2)]
    mask = Mask.UP_TO if mask.causal else Mask.NONE
    return network.unchecked_head(mask, "average", score, 1 / (8 * (length + 2)), anchored=True)
