"""The examples that run in one pass, against plain Python: interpreted, and compiled both ways."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, product
from pathlib import Path

import pytest

import rasp
from rasp.checker import require_dialect

EXAMPLES = Path(__file__).parents[2] / "examples"


@dataclass(frozen=True)
class Example:
    alphabet: str
    meaning: Callable  # the verdict, or the value at every position
    members: tuple[str, ...] = ()  # words worth trying that chance would not find; their neighbours are tried too


def matches(pattern):
    return lambda word: re.fullmatch(pattern, word) is not None


def nested(opening, depth):
    def meaning(word):
        levels = list(accumulate(1 if token == opening else -1 for token in word))
        return levels[-1] == 0 and min(levels) >= 0 and max(levels) <= depth

    return meaning


def dyck(word):
    while (shorter := re.sub(r"\(\)|\[\]|\{\}", "", word)) != word:
        word = shorter
    return not word


def tomita3(word):
    runs = [(token, len(list(run)) % 2) for token, run in groupby(word)]
    return (("1", 1), ("0", 1)) not in pairwise(runs)


def recall(word):
    def answer(end):
        return ["?", *re.findall(word[end] + "([123])", word[:end])][-1]

    return [token if token.isdigit() else answer(end) for end, token in enumerate(word)]


def anbncn(word):
    return word == "".join(letter * (len(word) // 3) for letter in "abc")


def histogram(word):
    return [word.count(token) for token in word]


def backwards(word):
    return list(word[::-1])


ONE_PASS = {
    "majority": Example("01", lambda word: word.count("1") > word.count("0")),
    "dyck1": Example("()", dyck, ("(()(()))()" * 3,)),
    "dyck_depth2": Example("()", nested("(", 2), ("(()())()" * 3,)),
    "anbncn": Example("abc", anbncn, ("aabbcc", "a" * 9 + "b" * 9 + "c" * 9)),
    "recall": Example("abc123", recall),
    "histogram": Example("abcde", histogram),
    "reverse": Example("abcde", backwards),
    "sort": Example("abcde", sorted),
    "dyck2": Example("()[]", dyck, ("([()[]])[]([])",)),
    "classic/histogram": Example("abc", histogram),
    "classic/reverse": Example("abc", backwards),
    "classic/sort": Example("abc", sorted),
    "classic/dyck_k": Example("()[]{}", dyck, ("([{}[]]){}({})",)),
    "languages/tomita1": Example("01", matches("1*")),
    "languages/tomita2": Example("01", matches("(10)*")),
    "languages/tomita3": Example("01", tomita3),
    "languages/tomita4": Example("01", lambda word: "000" not in word),
    "languages/tomita7": Example("01", matches("0*1*0*1*")),
    **{
        f"languages/d{depth}": Example("ab", nested("a", depth), tuple("a" * k + "ba" + "b" * k for k in range(14)))
        for depth in (2, 3, 4, 12)
    },
    "languages/aa": Example("ab", matches("(aa)*")),
    "languages/aaaa": Example("ab", matches("(aaaa)*"), ("a" * 20,)),
    "languages/abab": Example("ab", matches("(abab)*"), ("abab" * 5,)),
    "languages/abcde": Example("abcde", matches("a+b+c+d+e+"), ("abcde", "aabbbcddee")),
    "languages/ab_d_bc": Example("abcd", matches("[ab]*d[bc]*"), ("abbadbccb",)),
    "languages/last_zero": Example("012", matches("[012]*02*")),
}
# What each language needs in crasp. It is in the same file where one program obeys both dialects.
IN_CRASP = {
    **dict.fromkeys(["tomita1", "tomita2_crasp", "tomita7", "abcde", "ab_d_bc"], ()),
    **dict.fromkeys(["d2_crasp", "d3_crasp", "d4_crasp", "d12_crasp"], ()),
    **dict.fromkeys(["aa", "aaaa", "abab"], ("periodic",)),
    "tomita4_crasp": ("local",),
}
ONE_PASS |= {f"languages/{name}": ONE_PASS[f"languages/{name.removesuffix('_crasp')}"] for name in IN_CRASP}
BACK_ENDS = ["interpreter", "hard", "softmax"]


def load(name, back_end, alphabet):
    program = rasp.load(EXAMPLES / f"{name}.rasp")
    given = list(alphabet) if name.startswith("classic") else None
    return program if back_end == "interpreter" else program.compile(attention=back_end, alphabet=given)


def words(example):
    rng = random.Random(0)
    lengths = [length for length in range(1, 9) if len(example.alphabet) ** length <= 256]
    short = ["".join(word) for length in lengths for word in product(example.alphabet, repeat=length)]
    long = ["".join(rng.choices(example.alphabet, k=rng.randint(5, 40))) for _ in range(30)]
    near = [
        word[:cut] + token + word[cut + 1 :]
        for word in example.members
        for cut in rng.sample(range(len(word)), 2)
        for token in ["", *example.alphabet]
    ]
    return [*short, *long, *example.members, *near]


@pytest.mark.parametrize("back_end", BACK_ENDS)
@pytest.mark.parametrize("name", ONE_PASS)
def test_example(name, back_end):
    example = ONE_PASS[name]
    runner, tried = load(name, back_end, example.alphabet), words(example)
    expected = [example.meaning(word) for word in tried]
    if isinstance(expected[0], bool):
        assert runner.accepts_batch(tried).tolist() == expected
        assert set(expected) == {False, True}
    else:
        assert [values.tolist() for values in runner.run_batch(tried)] == expected


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_classic_addition(back_end):
    rng = random.Random(0)
    pairs = [(9999, 1), (1, 9999), (4545, 5455), (0, 0)]
    pairs += [[rng.randrange(10 ** rng.randint(1, 12)) for _ in range(2)] for _ in range(50)]
    results = load("classic/addition", back_end, "0123456789+").run_batch([f"{a}+{b}" for a, b in pairs])
    assert [int("".join(str(int(digit)) for digit in digits)) for digits in results] == list(map(sum, pairs))


@pytest.mark.parametrize("name", IN_CRASP)
def test_language_is_in_crasp(name):
    built = rasp.load(EXAMPLES / f"languages/{name}.rasp")._built
    require_dialect(built, built.output.node, "crasp", IN_CRASP[name])
    if IN_CRASP[name]:
        with pytest.raises(rasp.RaspError, match="needs the option"):
            require_dialect(built, built.output.node, "crasp", ())
