"""What a model is being compiled for, and the ways in which compiling can be refused."""

from __future__ import annotations

from dataclasses import dataclass

from rasp.compiler.provenance import Purpose
from rasp.errors import RaspError
from rasp.graph.values import MAX_LISTED_VALUES
from rasp.transformer.floats import FloatFormat
from rasp.words import Atom

MAX_TABLE_CELLS = 1 << 19
MAX_POSITION_TABLE = 1 << 21
MAX_PARAMETERS = 100_000_000


class Refusal(RaspError):
    """The program has no construction for this target. Another length may do, so a stage returns it as its result."""


class TooLong(Refusal):
    """The dtype cannot keep a construction exact at this length."""


class TooLarge(Refusal):
    """A table would pass its limit."""


class NeedsLength(Refusal):
    """A construction grows with the length, and no length was stated."""


class NeedsStart:
    """What lowering returns when a construction needs a start token, and the target has none."""


@dataclass(frozen=True)
class Target:
    alphabet: tuple[Atom, ...]
    floats: FloatFormat
    softmax: bool
    averages_only: bool  # no head may be leftmost or rightmost: a position term breaks ties
    length: float  # an int, or infinity
    unique_only: bool = False  # every head is leftmost or rightmost, so nothing can be counted
    shallow: bool = False  # layers are saved at the cost of dimensions, neurons and heads
    length_stated: bool = False
    start: bool = False
    exact_reals: bool = False  # an output with finitely many real values is read as symbols, as `brasp` promises
    most_listed: int = MAX_LISTED_VALUES  # a sequence with more values is a number, and not a table

    def require_length(self, purpose: Purpose) -> None:
        if not self.length_stated:
            raise NeedsLength(
                f"`{purpose.name}` needs a table that grows with the length of the word",
                purpose.origin,
                hint="state a max_len, as in --max-len 64",
            )

    def too_long(self, purpose: Purpose, what: str) -> TooLong:
        return TooLong(f"{self.floats.name} cannot keep {what} of `{purpose.name}` exact", purpose.origin)


def limit_table(cells: float, purpose: Purpose, limit: int = MAX_TABLE_CELLS) -> None:
    if cells > limit:
        size = f"{int(cells):,}" if cells < 1e18 else "unboundedly many"
        raise TooLarge(
            f"`{purpose.name}` needs a table of {size} entries, and the limit is {limit:,}",
            purpose.origin,
            hint="combine fewer sequences at once, or first narrow them with `round`, `min`, `max` or `%`",
        )
