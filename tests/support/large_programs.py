"""Classic programs as large as real ones (scale 1) and larger, each beside the same computation in plain Python.

They read words over LETTERS, such as WORD. The last sequence of each is its output.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

LETTERS = "abcdefghijkl"
WORD = "".join(LETTERS[(k * k + 5 * k + k // 3) % len(LETTERS)] for k in range(48))

_CODES = "{" + ", ".join(f'"{letter}": {code}' for code, letter in enumerate(LETTERS)) + "}[tokens]"


class Large(NamedTuple):
    source: str
    expected: Callable[[str], list]


def _codes(word):
    return [LETTERS.index(letter) for letter in word]


def _before(values, distance, filler):
    return ([filler] * distance + list(values))[: len(values)]


def big_dicts(scale):
    """A dict literal of 1,728 entries a unit of scale, indexed by three tokens and the position."""
    keys = ["".join(key) for key in product(map(str, range(scale)), LETTERS, LETTERS, LETTERS)]
    table = {key: (7 * number + number // 11) % 97 for number, key in enumerate(keys)}
    entries = [f'"{key}": {value}' for key, value in table.items()]
    rows = ",\n".join("  " + ", ".join(entries[start : start + 12]) for start in range(0, len(entries), 12))
    pages = ", ".join(f'"{page}"' for page in range(scale))
    source = (
        f"table = {{\n{rows}\n}};\n"
        f'trigram = shift(tokens, 2, "a") + shift(tokens, 1, "a") + tokens;\n'
        f"looked_up = table[[{pages}][indices % {scale}] + trigram];\n"
    )

    def expected(word):
        return [table[f"{k % scale}{('aa' + word)[k : k + 3]}"] for k in range(len(word))]

    return Large(source, expected)


def deep_nesting(scale):
    """A chain of conditionals and a formula, each in 50 brackets a unit of scale."""
    depth = 50 * scale
    chain, formula = "0", "nesting_code"
    for level in range(depth):
        chain = f"({level + 1} if nesting_code + indices == {level} else {chain})"
        formula = f"({formula} {'+-'[level % 2]} {level % 7})"
    source = f"nesting_code = {_CODES};\nchosen = {chain};\nnested = chosen + {formula};\n"
    offset = sum(level % 7 * (-1) ** level for level in range(depth))

    def expected(word):
        return [(code + k + 1 if code + k < depth else 0) + code + offset for k, code in enumerate(_codes(word))]

    return Large(source, expected)


def many_nodes(scale):
    """Over 6,000 graph nodes a unit of scale, in one chain, written out line by line as generated programs are."""
    rounds = 600 * scale
    lines = [f"state0 = {_CODES};"]
    for k in range(rounds):
        own, seen = f"state{k}", f"seen{k}"
        lines += [
            f"{seen} = aggregate(select(indices + {1 + k % 3}, indices, ==), {own}, {k % 5});",
            f"state{k + 1} = ({own} + {seen} * 2 + 1) % 13 if ({seen} > 3) and ({own} < 9) else {seen} - {k % 4};",
        ]

    def expected(word):
        state = _codes(word)
        for k in range(rounds):
            pairs = zip(state, _before(state, 1 + k % 3, k % 5))
            state = [(own + seen * 2 + 1) % 13 if seen > 3 and own < 9 else seen - k % 4 for own, seen in pairs]
        return state

    return Large("\n".join(lines) + "\n", expected)


def float_positions(scale):
    """Positions that come out of a mean or a division, matched against `indices`."""
    rounds = 20 * scale
    source = (
        "def move(values, letter) {\n"
        "  # The mean position of the letter, in steps of a half.\n"
        "  centre = round(2 * aggregate(select(tokens, letter, ==), indices)) / 2;\n"
        "  source = (indices + centre) % length;\n"
        "  return aggregate(select(indices, source, ==), values, 1) + values / 2;\n"
        "}\n"
        f"moved = {_CODES};\n"
    ) + "".join(f'moved = round(move(moved, "{LETTERS[k % len(LETTERS)]}") + indices) % 17;\n' for k in range(rounds))

    def expected(word):
        values = _codes(word)
        for k in range(rounds):
            places = [place for place, letter in enumerate(word) if letter == LETTERS[k % len(LETTERS)]]
            centre = round(2 * (sum(places) / len(places))) / 2 if places else 0
            sources = [(place + centre) % len(word) for place in range(len(word))]
            fetched = [values[int(place)] if place == int(place) else 1 for place in sources]
            values = [round(fetched[place] + own / 2 + place) % 17 for place, own in enumerate(values)]
        return values

    return Large(source, expected)


def examples_and_displays(scale):
    """Dozens of `set example` lines, and top-level lines that only display."""
    rounds = 40 * scale
    lines = ["tally = indices * 0;"]
    for k in range(rounds):
        letter, example = LETTERS[k % len(LETTERS)], WORD[k % 40 : k % 40 + 8]
        lines += [
            f"# Step {k}: add the number of {letter}s.",
            f'set example "{example}"',
            f'tally = tally + count(tokens, "{letter}");',
            "tally;",
            f'tally("{example[::-1]}");',
            f'select(tokens, "{letter}", ==);',
        ]

    def expected(word):
        return [sum(word.count(LETTERS[k % len(LETTERS)]) for k in range(rounds))] * len(word)

    return Large("\n".join(lines) + "\n", expected)


KINDS = (big_dicts, deep_nesting, many_nodes, float_positions, examples_and_displays)


def everything(scale):
    """All the kinds in one file of over 120 KB a unit of scale. Its output reads each of them."""
    parts = [kind(scale) for kind in KINDS]
    source = "".join(part.source for part in parts)
    source = f'set example "{WORD[:8]}"\n{source}result = looked_up + nested + state{600 * scale} + moved + tally;\n'
    return Large(source, lambda word: [sum(row) for row in zip(*(part.expected(word) for part in parts))])


def real_sized(scale=1):
    return everything(scale).source
