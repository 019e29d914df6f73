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


def marked(relation):
    return lambda word: word.count("#") == 1 and relation(*word.split("#"))


def arithmetic(sign, function):
    def holds(word):
        parts = re.fullmatch(rf"([01]+)\{sign}([01]+)=([01]+)", word)
        return bool(parts) and function(int(parts[1][::-1], 2), int(parts[2][::-1], 2)) == int(parts[3][::-1], 2)

    return holds


_MARKED = """@alphabet {tokens}, "#"
n(i) := count [True] True
m(i) := leftmost [True, tokens(j) == "#"] j : -1
{more}
twin(i) := leftmost [True, {source}] tokens(j) : "#"
shaped(i) := count [True] (tokens(j) == "#") == 1 and n(i) == 2 * m(i) + 1
accept(i) := shaped(i) and forall [True] (j <= m(j) or twin(j) == tokens(j))
"""
_UNMARKED = """@alphabet "0", "1"
n(i) := count [True] True
twin(i) := leftmost [True, j == {source}] tokens(j) : "0"
accept(i) := n(i) % 2 == 0 and forall [True] (twin(j) == tokens(j))
"""
_ARITHMETIC = """@alphabet "0", "1", "{sign}", "="
p(i) := leftmost [True, tokens(j) == "{sign}"] j : -1
e(i) := leftmost [True, tokens(j) == "="] j : -1
start(i) := rightmost [j < i, tokens(j) in ["{sign}", "="]] j + 1 : 0
bit(i) := 2 ^ (i - start(i)) if tokens(i) == "1" else 0
x(i) := sum [True] (bit(j) if j < p(j) else 0)
y(i) := sum [True] (bit(j) if p(j) < j and j < e(j) else 0)
z(i) := sum [True] (bit(j) if e(j) < j else 0)
shaped(i) := count [True] (tokens(j) in ["{sign}", "="]) == 2 and 0 < p(i) and p(i) + 1 < e(i) and e(i) < i
accept(i) := shaped(i) and x(i) {sign} y(i) == z(i)
"""
_BITS = '"0", "1"'
_PLACE = "place(i) := count [True] (j < m(j) and tokens(j) < tokens(i)) + count [j < i] (tokens(j) == tokens(i))"

LANGUAGES = {
    "dyck1": (EXAMPLES / "dyck1.rasp", balanced),
    "dyck2": (EXAMPLES / "dyck2.rasp", balanced),
    "majority": (EXAMPLES / "majority.rasp", lambda word: word.count("1") > word.count("0")),
    "majority, looking ahead": (
        '@alphabet "0", "1"\naccept(i) := count [True] Q_1(j) > count [True] Q_0(j)',
        lambda word: word.count("1") > word.count("0"),
    ),
    "parity": ('@alphabet "0", "1"\nodd(i) := (count [j <= i] Q_1(j)) % 2 == 1', lambda word: word.count("1") % 2 == 1),
    "last zero": (EXAMPLES / "languages/last_zero.rasp", lambda word: word.rstrip("2").endswith("0")),
    "anbncn": (EXAMPLES / "anbncn.rasp", lambda word: word == "".join(token * (len(word) // 3) for token in "abc")),
    "marked copy": (_MARKED.format(tokens=_BITS, more="", source="j == i - m(i) - 1"), marked(lambda u, v: u == v)),
    "marked reversal": (
        _MARKED.format(tokens=_BITS, more="", source="j == n(i) - 1 - i"),
        marked(lambda u, v: u == v[::-1]),
    ),
    "odds first": (
        _MARKED.format(
            tokens=_BITS,
            more="k(i) := i - m(i) - 1\nh(i) := (m(i) + 1) // 2",
            source="j == (2 * k(i) if k(i) < h(i) else 2 * (k(i) - h(i)) + 1)",
        ),
        marked(lambda u, v: u[::2] + u[1::2] == v),
    ),
    "bucket sort": (
        _MARKED.format(tokens='"1", "2", "3", "4", "5"', more=_PLACE, source="j < m(j) and place(j) == i - m(i) - 1"),
        marked(lambda u, v: sorted(u) == list(v)),
    ),
    "copy": (_UNMARKED.format(source="(i + n(i) // 2) % n(i)"), lambda word: word == 2 * word[: len(word) // 2]),
    "reversal": (_UNMARKED.format(source="n(i) - 1 - i"), lambda word: len(word) % 2 == 0 and word == word[::-1]),
    "addition": (_ARITHMETIC.format(sign="+"), arithmetic("+", lambda x, y: x + y)),
    "multiplication": (_ARITHMETIC.format(sign="*"), arithmetic("*", lambda x, y: x * y)),
}


@cache
def language(name):
    source, holds = LANGUAGES[name]
    return rasp.load(source) if isinstance(source, Path) else rasp.parse(source), holds


def every_word(alphabet, length):
    return list(map("".join, product(alphabet, repeat=length)))


def texts(words):
    return ["".join(map(str, word)) for word in words]
