"""What a model is being compiled for, and the ways in which compiling can be refused."""

from __future__ import annotations

from dataclasses import dataclass, replace

from rasp.errors import Origin, RaspError
from rasp.graph.values import MAX_LISTED_VALUES
from rasp.transformer.floats import FloatFormat
from rasp.words import Atom

MAX_TABLE_CELLS = 1 << 19
MAX_POSITION_TABLE = 1 << 21
MAX_PARAMETERS = 100_000_000


@dataclass(frozen=True)
class Site:
    """The part of the program that some weights serve."""

    name: str
    label: str
    origin: Origin | None = None
    written: bool = True  # the label is a name or an expression of the program, and not of a step on the way to one

    def step(self, role: str = "part") -> Site:
        """For something on the way to this part, whose values are not the part's own."""
        return replace(self, label=f"{self.label.removesuffix(' (part)')} ({role})", written=False)


class TooLong(RaspError):
    """The dtype cannot keep a construction exact at this length."""


class TooLarge(RaspError):
    """A table would pass its limit."""


class NeedsLength(RaspError):
    """A construction grows with the length, and no length was stated."""


class NeedsStart(Exception):
    """A construction needs a start token, and the attempt had none."""


@dataclass(frozen=True)
class Target:
    alphabet: tuple[Atom, ...]
    floats: FloatFormat
    softmax: bool
    averages_only: bool  # no head may be leftmost or rightmost: a position term breaks ties
    length: float  # an int, or infinity
    length_stated: bool = False
    start: bool = False
    most_listed: int = MAX_LISTED_VALUES  # a sequence with more values is a number, and not a table

    def require_length(self, site: Site) -> None:
        if not self.length_stated:
            raise NeedsLength(
                f"`{site.name}` needs a table that grows with the length of the word",
                site.origin,
                hint="state a max_len, as in --max-len 64",
            )

    def too_long(self, site: Site, what: str) -> TooLong:
        return TooLong(f"{self.floats.name} cannot keep {what} of `{site.name}` exact", site.origin)


def limit_table(cells: float, site: Site, limit: int = MAX_TABLE_CELLS) -> None:
    if cells > limit:
        size = f"{int(cells):,}" if cells < 1e18 else "unboundedly many"
        raise TooLarge(
            f"`{site.name}` needs a table of {size} entries, and the limit is {limit:,}",
            site.origin,
            hint="combine fewer sequences at once, or first narrow them with `round`, `min`, `max` or `%`",
        )
