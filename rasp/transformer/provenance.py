"""Where a model's weights came from, which decides whether the compiler's guarantee and labels apply to them."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import Any


class Provenance(StrEnum):
    COMPILED = "compiled"
    EDITED = "edited"
    BY_HAND = "by hand"

    @property
    def caveat(self) -> str | None:
        """What to say wherever such a model is shown."""
        return _CAVEATS.get(self)


_CAVEATS = {
    Provenance.EDITED: "edited: it has no guarantee, and its labels describe the weights before the edit",
    Provenance.BY_HAND: "written by hand: it has no guarantee, and its labels are its author's",
}


def provenance_of(header: Mapping[str, Any], intact: bool) -> Provenance:
    """The compiler always writes these three keys. `intact` says that nothing has changed since they were written."""
    if not header.keys() >= {"source", "output", "explanation"}:
        return Provenance.BY_HAND
    return Provenance.COMPILED if intact else Provenance.EDITED
