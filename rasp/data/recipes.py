"""Edits that may take a word of a language to another of its words, knowing nothing of the language.

One edit at one place seldom does: `ab#ab` stays a copy only if both sides change alike. So a recipe cuts a word into
fields, and puts a piece into several of them at places that correspond. Cutting at the `#`, and putting the same piece
at the same distance from each field's start, keeps a copy. Measuring the second from its end keeps a reversal.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from enum import Enum, auto
from random import Random
from typing import NamedTuple

Span = tuple[int, int]

_RUNS = re.compile(r"(.)\1*", re.DOTALL)
_MOST_FIELDS = 6


class Cut(Enum):
    EQUAL_PARTS = auto()
    RUNS = auto()  # of one token
    MARKS = auto()  # between the tokens that every known word has equally often, such as + and =
    MARKS_AND_HALVES = auto()  # and the last field in two


class Place(Enum):
    FROM_START = auto()
    FROM_END = auto()
    ANYWHERE = auto()
    BESIDE_ITS_LIKE = auto()  # before a token that equals the piece's first, which keeps a field sorted


class Piece(Enum):
    DONOR = auto()  # the same field of another word of the language
    SAME = auto()  # one random piece for all the fields, backwards where it is placed from the end
    RUN = auto()  # one token repeated, for all the fields
    OWN = auto()  # a random piece for each field
    PUMP = auto()  # what stands beside the place, repeated


class Amount(Enum):
    SMALL = auto()
    LARGE = auto()
    UNEVEN = auto()  # a different amount for each field
    REPLACE = auto()  # the piece overwrites, so the length stays


class Recipe(NamedTuple):
    cut: Cut
    places: tuple[Place | None, ...]  # for each field; None leaves it alone
    distance: float | None  # as a share of the shortest field; None is any
    piece: Piece
    amount: Amount


def fields(word: str, cut: Cut, parts: int, marks: Collection[str]) -> list[Span]:
    size = len(word)
    if cut is Cut.EQUAL_PARTS:
        width = size // parts
        # An odd token is left out in the middle, as a palindrome needs.
        return [(part * width, (part + 1) * width) for part in range(parts - 1)] + [(size - width, size)]
    if cut is Cut.RUNS:
        return [run.span() for run, _ in zip(_RUNS.finditer(word), range(_MOST_FIELDS + 1))]
    stops = sorted(found.start() for mark in marks for found in re.finditer(re.escape(mark), word))
    spans = [(before + 1, after) for before, after in zip([-1, *stops], [*stops, size])]
    if cut is Cut.MARKS_AND_HALVES:
        start, end = spans.pop()
        spans += [(start, middle := (start + end + 1) // 2), (middle, end)]
    return spans


def new_recipe(example: str, marks: Collection[str], rng: Random) -> Recipe:
    cut = rng.choice([Cut.EQUAL_PARTS, Cut.EQUAL_PARTS, Cut.RUNS, *[Cut.MARKS] * 3 * bool(marks)])
    if cut is Cut.MARKS and rng.random() < 0.2:
        cut = Cut.MARKS_AND_HALVES
    parts = rng.choice((1, 1, 2, 2, 2, 3))
    if (count := len(fields(example, cut, parts, marks))) > _MOST_FIELDS:
        cut, count = Cut.EQUAL_PARTS, parts
    aligned = rng.choice((Place.FROM_START, Place.FROM_END))
    others = [Place.FROM_START, Place.FROM_END] if rng.random() < 0.5 else [*Place, None]
    alike = rng.choice((0.4, 0.4, 1))
    places = [aligned if rng.random() < alike else rng.choice(others) for _ in range(count)]
    if not any(places):
        places[0] = aligned
    piece = rng.choice([*Piece, Piece.DONOR])
    amount = Amount.LARGE if piece is Piece.DONOR else rng.choice([*Amount, Amount.SMALL, Amount.REPLACE])
    return Recipe(cut, tuple(places), rng.choice((None, None, None, 0.0, 1.0)), piece, amount)


def applied(
    recipe: Recipe,
    word: str,
    room: int,
    donor_of: Callable[[int], str],
    marks: Collection[str],
    letters: str,
    rng: Random,
) -> str | None:
    """The word grown by about `room` tokens or fewer, or None if it lacks the recipe's fields.

    `donor_of` gives a word of the language, of a given length if it can and else a shorter one.
    """
    count = len(recipe.places)
    spans = fields(word, recipe.cut, count, marks)
    if len(spans) != count:
        return None
    used = [(index, *spans[index], place) for index, place in enumerate(recipe.places) if place]
    shortest = min(end - start for _, start, end, _ in used)
    sizes = _sizes(recipe, len(used), room, shortest, rng)
    overwritten = sizes[0] if recipe.amount is Amount.REPLACE else 0
    if overwritten > shortest:
        return None
    free = shortest - overwritten
    distance = rng.randint(0, free) if recipe.distance is None else int(recipe.distance * free)
    donor, donated = "", spans
    if recipe.piece is Piece.DONOR:
        donor = donor_of(room + len(word) - sum(end - start for start, end in spans))
        if len(donated := fields(donor, recipe.cut, count, marks)) != count:
            return None
    shared = rng.choice(letters) * max(sizes) if recipe.piece is Piece.RUN else ""
    if recipe.piece is Piece.SAME:
        shared = "".join(rng.choices(letters, k=max(sizes)))
    period = rng.choice((1, 1, 2, 2, 3, 4))
    parts, done = [], 0
    for (index, start, end, place), size in zip(used, sizes):
        last = end - overwritten
        # Where the halves hold a field's odd and even tokens, the place in that field is twice as far in.
        offset = min(distance * (2 if recipe.cut is Cut.MARKS_AND_HALVES and index < count - 2 else 1), last - start)
        if place in (Place.FROM_START, Place.FROM_END):
            at = start + offset if place is Place.FROM_START else last - offset
        elif place is Place.ANYWHERE or not shared or (at := word.find(shared[0], start, last)) < 0:
            at = rng.randint(start, last)
        if recipe.piece is Piece.DONOR:
            piece = donor[slice(*donated[index])]
        elif recipe.piece is Piece.OWN:
            piece = "".join(rng.choices(letters, k=size))
        elif recipe.piece is Piece.PUMP:
            beside = word[at : min(at + period, end)] or word[max(start, at - period) : at]
            piece = (beside * size)[:size]
        else:
            piece = shared[:size][:: -1 if place is Place.FROM_END else 1]
        parts += [word[done:at], piece]
        done = at + overwritten
    return "".join([*parts, word[done:]])


def _sizes(recipe: Recipe, count: int, room: int, shortest: int, rng: Random) -> list[int]:
    if recipe.piece is Piece.DONOR:
        return [0] * count
    if recipe.amount is Amount.UNEVEN:
        stops = sorted(rng.randint(0, room) for _ in range(count - 1))
        return [after - before for before, after in zip([0, *stops], [*stops, room])]
    most = max(1, shortest if recipe.amount is Amount.REPLACE else room // count)
    if recipe.amount is Amount.SMALL:
        return [min(most, rng.choice((1, 1, 2)))] * count
    if recipe.amount is Amount.LARGE and most <= shortest + 4 and rng.random() < 0.7:
        return [most] * count
    return [round(min(most, shortest + 4) ** rng.random())] * count
