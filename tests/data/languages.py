"""Languages as programs, each beside a definition in plain Python."""

import re
from functools import cache
from itertools import product
from pathlib import Path

import rasp

EXAMPLES = Path(__file__).parents[2] / "examples"


def balanced(word, pairs=("()", "[]")):
    stack = []
    for token in word:
        if stack and stack[-1] + token in pairs:
            stack.pop()
        else:
            stack.append(token)
    return not stack


def is_sum(word):
    """In binary, with the lowest digit first."""
    parts = re.fullmatch(r"([01]+)\+([01]+)=([01]+)", word)
    return bool(parts) and int(parts[1][::-1], 2) + int(parts[2][::-1], 2) == int(parts[3][::-1], 2)


_MARKED_COPY = """@alphabet "0", "1", "#"
m(i) := leftmost [True, tokens(j) == "#"] j : -1
twin(i) := leftmost [True, j == i - m(i) - 1] tokens(j) : "#"
shaped(i) := count [True] (tokens(j) == "#") == 1 and i == 2 * m(i)
accept(i) := shaped(i) and forall [True] (j <= m(j) or twin(j) == tokens(j))
"""
_COPY = """@alphabet "0", "1"
n(i) := count [True] True
twin(i) := leftmost [True, j == (i + n(i) // 2) % n(i)] tokens(j) : "0"
accept(i) := n(i) % 2 == 0 and forall [True] (twin(j) == tokens(j))
"""
_ADDITION = """@alphabet "0", "1", "+", "="
p(i) := leftmost [True, tokens(j) == "+"] j : -1
e(i) := leftmost [True, tokens(j) == "="] j : -1
start(i) := rightmost [j < i, tokens(j) in ["+", "="]] j + 1 : 0
bit(i) := 2 ^ (i - start(i)) if tokens(i) == "1" else 0
x(i) := sum [True] (bit(j) if j < p(j) else 0)
y(i) := sum [True] (bit(j) if p(j) < j and j < e(j) else 0)
z(i) := sum [True] (bit(j) if e(j) < j else 0)
shaped(i) := count [True] (tokens(j) in ["+", "="]) == 2 and 0 < p(i) and p(i) + 1 < e(i) and e(i) < i
accept(i) := shaped(i) and x(i) + y(i) == z(i)
"""

LANGUAGES = {
    "dyck1": (EXAMPLES / "dyck1.rasp", balanced),
    "dyck2": (EXAMPLES / "dyck2.rasp", balanced),
    "majority": (EXAMPLES / "majority.rasp", lambda word: word.count("1") > word.count("0")),
    "majority, looking ahead": (
        '@alphabet "0", "1"\naccept(i) := count [True] Q_1(j) > count [True] Q_0(j)',
        lambda word: word.count("1") > word.count("0"),
    ),
    "two fifths": (
        '@alphabet "0", "1"\naccept = average(indicator(tokens == "1")) >= 0.4;',
        lambda word: 5 * word.count("1") >= 2 * len(word),
    ),
    "dyck1 by shares": (
        """@alphabet "(", ")"
        lead(i) := mean [j <= i] (tokens(j) == "(") - mean [j <= i] (tokens(j) == ")")
        accept(i) := lead(i) == 0 and forall [j <= i] (lead(j) >= 0)""",
        balanced,
    ),
    "a third": (
        '@alphabet "0", "1"\naccept(i) := count [j <= i] Q_1(j) / (i + 1) == 1 / 3',
        lambda word: 3 * word.count("1") == len(word),
    ),
    "parity": ('@alphabet "0", "1"\nodd(i) := (count [j <= i] Q_1(j)) % 2 == 1', lambda word: word.count("1") % 2 == 1),
    "last zero": (EXAMPLES / "languages/last_zero.rasp", lambda word: word.rstrip("2").endswith("0")),
    "anbncn": (EXAMPLES / "anbncn.rasp", lambda word: word == "".join(token * (len(word) // 3) for token in "abc")),
    "marked copy": (_MARKED_COPY, lambda word: bool(re.fullmatch(r"([01]*)#\1", word))),
    "copy": (_COPY, lambda word: word == 2 * word[: len(word) // 2]),
    "addition": (_ADDITION, is_sum),
}


@cache
def language(name):
    source, holds = LANGUAGES[name]
    return rasp.load(source) if isinstance(source, Path) else rasp.parse(source), holds


def every_word(alphabet, length):
    return list(map("".join, product(alphabet, repeat=length)))


def texts(words):
    return ["".join(map(str, word)) for word in words]


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for token in one:
        above, row = row, [row[0] + 1]
        for place, other_token in enumerate(other):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (token != other_token)))
    return row[-1]
