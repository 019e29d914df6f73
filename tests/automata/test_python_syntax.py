import random
import re
import warnings

import pytest

from rasp import RaspError, regex, verify
from tests.support.languages import words_up_to

PIECES = [
    *"aaabA.^$()()||*+?{}[]-,1 #\n\\",
    *[
        r"\n",
        r"\Z",
        r"\A",
        r"\s",
        r"\W",
        r"\d",
        r"\x61",
        r"\141",
        r"\0",
        r"\.",
        r"\]",
        r"\N{HYPHEN-MINUS}",
        r"(?:",
        r"(?P<n>",
        r"(?#c)",
        r"{2}",
        r"{,1}",
        r"{1,}",
        r"{,}",
        r"*?",
    ],
    *[
        r"[ab]",
        r"[^a]",
        r"[]a]",
        r"[^]]",
        r"[a-]",
        r"[--a]",
        r"[\n-\x41]",
        r"[\s\-]",
        r"[\b]",
        r"[a\]]",
        r"[\1-\N{SPACE}]",
    ],
]
ALPHABET = "abA\n -]1"


def check_random_texts(seed, count):
    """Texts are strung together with no regard for the grammar. `re` says which are patterns, and what they match."""
    rng, words, compared = random.Random(seed), words_up_to(ALPHABET, 2) + ["aa\n", "aaa", "aba"], 0
    for _ in range(count):
        pattern = rng.choice(["", "", "(?x)", "(?i)", "(?s)", "(?a)(?x) "]) + "".join(
            rng.choices(PIECES, k=rng.randint(1, 6))
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                theirs = re.compile(pattern)
        except re.error as error:
            with pytest.raises(RaspError, match=re.escape(str(error))):
                regex(pattern, syntax="python")
            continue
        try:
            ours = regex(pattern, syntax="python")
        except RaspError as error:
            assert re.match("patterns cannot have (possessive|back-ref|word bound)", error.message), pattern
            continue
        assert [ours.accepts(list(word)) for word in words] == [bool(theirs.fullmatch(word)) for word in words], pattern
        compared += 1
    return compared


def test_random_texts_mean_what_they_do_in_python():
    assert check_random_texts(0, 300) > 100


@pytest.mark.parametrize("pattern", ["a$\n|aa", "a\\Z\n|aa", "a$\n$", "a$\n\n?", "(a$|\n)*", "$\n^", "(^a|\n)+$.?"])
def test_anchors_and_newlines(pattern):
    dfa = regex(pattern, "a\n").to_dfa()
    assert all(dfa.accepts(list(word)) == bool(re.fullmatch(pattern, word)) for word in words_up_to("a\n", 4))


def test_a_dollar_before_a_last_newline_is_a_difference():
    assert verify(regex("a$\n|aa", "a\n"), regex("aa")).counterexample == ["a", "\n"]


@pytest.mark.parametrize(
    ("pattern", "named"), [(r"[a-c]\x2d", "-abc"), (r"[\--/]", "-./"), (r"[]\n]", "\n]"), ("(?x) a #b", "a")]
)
def test_the_characters_that_a_pattern_names(pattern, named):
    assert regex(pattern, syntax="python").to_dfa().alphabet == tuple(named)


def test_an_alphabet_may_lack_one_of_several_single_characters():
    assert regex("(a|b|c)*", "ab").to_dfa() == regex("[abc]*", "ab").to_dfa()


def test_groups_nest_deeper_than_in_python():
    assert regex("(a|" * 600 + "b" + ")*" * 600).accepts("ab")
