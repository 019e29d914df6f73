"""The masks of attention heads: which key positions j a query at position i may see."""

from __future__ import annotations

import operator
from enum import StrEnum
from typing import Any


class Mask(StrEnum):
    """Each value is the mask as the model file spells it, so `Mask("j<i")` reads one and `str` writes it."""

    NONE = "none"
    BEFORE = "j<i"
    UP_TO = "j<=i"
    AFTER = "j>i"
    FROM = "j>=i"

    @property
    def causal(self) -> bool:
        """Whether it hides every later position."""
        return self in (Mask.BEFORE, Mask.UP_TO)

    @property
    def anticausal(self) -> bool:
        """Whether it hides every earlier position."""
        return self in (Mask.AFTER, Mask.FROM)

    @property
    def strict(self) -> bool:
        """Whether it hides a position from itself. The query at one end of the word then sees nothing."""
        return self in (Mask.BEFORE, Mask.AFTER)

    def hides(self, j: Any, i: Any) -> Any:
        """For numbers, and for numpy or torch arrays that broadcast."""
        return _HIDES[self](j, i)


_HIDES = {
    Mask.NONE: lambda j, i: (j < i) & False,
    Mask.BEFORE: operator.ge,
    Mask.UP_TO: operator.gt,
    Mask.AFTER: operator.le,
    Mask.FROM: operator.lt,
}
