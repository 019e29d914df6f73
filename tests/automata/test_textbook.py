import random
import re
from functools import reduce
from operator import or_

import pytest

from rasp import RaspError, regex, verify
from tests.support.languages import words_up_to

pytestmark = pytest.mark.filterwarnings("error")


def random_pair(rng, depth):
    """The same language in both syntaxes."""
    if depth == 0:
        return rng.choice([("a", "a"), ("b", "b"), ("Σ", "."), ("ε", "()"), ("∅", "(?!)"), (r"\Sigma ", ".")])
    (p, x), (q, y) = random_pair(rng, depth - 1), random_pair(rng, rng.randrange(depth))
    ours, theirs = rng.choice([("*", "*"), ("^*", "*"), ("^{*}", "*"), ("^+", "+"), ("^2", "{2}"), ("³", "{3}")])
    union, times = rng.choice([" + ", "+", "∪", r" \cup "]), rng.choice(["", " ", "·"])
    return rng.choice([(f"({p}{union}{q})", f"({x}|{y})"), (p + times + q, x + y), (f"({p}){ours}", f"({x}){theirs}")])


def test_random_patterns():
    rng, words = random.Random(0), words_up_to("ab", 4)
    for _ in range(60):
        ours, theirs = random_pair(rng, 4)
        dfa = regex(ours, "ab", syntax="textbook").to_dfa()
        assert [dfa.accepts(word) for word in words] == [bool(re.fullmatch(theirs, word)) for word in words], ours


@pytest.mark.parametrize(
    ("textbook", "python"),
    [
        (r"$\left(ab \mid \varepsilon\right)^{\ast} \cdot \texttt{b}$", "(ab)*b"),
        (r"\{a, b\}^* a {a,b}^{2}", "[ab]*a[ab]{2}"),
        ("\ufeff(a + λ) b⁺\r\n", "a?b+"),
        (r'(\( + "[" + \+)^*', r"[(\[+]*"),
        ("a^*$ + #", r"a*\$|#"),
        ("a^12", "a{12}"),
        ("0^{2}1", "001"),
    ],
)
def test_spellings(textbook, python):
    assert regex(textbook, syntax="textbook").to_dfa() == regex(python).to_dfa()


def test_sigma_is_one_token_however_long():
    pattern = regex("push Σ", ["push", "pop"], syntax="textbook")
    assert pattern.to_dfa().accepts("push pop") and pattern.accepts("push push") and not pattern.accepts("push")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(ab)+", "ends too soon"),
        ("a^n", "from here"),
        ("[ab]*", "from here"),
        ("a ∩ b", "from here"),
        ("0^21", "ambiguous"),
    ],
)
def test_refusals(pattern, cause):
    with pytest.raises(RaspError, match=cause):
        regex(pattern, syntax="textbook")


@pytest.mark.parametrize("pattern", ["(aa + b)*", "(aa+b)*", "a+b", "(ab)^3", "a b", "Σ*a"])
def test_two_readings_warn_unless_the_syntax_is_named(pattern):
    with pytest.warns(UserWarning, match="textbook"):
        assert regex(pattern) == regex(pattern, syntax="python")


@pytest.mark.parametrize("pattern", ["(ab)*", "a+b+", "(a|b)+a", "[ab]+a", "a{2,3}", r"\(+\)", "^a+b$", "a.b"])
def test_one_reading_is_silent(pattern):
    assert regex(pattern).pattern == pattern


@pytest.mark.parametrize(
    ("pattern", "alphabet"), [("(ab + ba)^*", None), ("a*+b", None), ("(aa + b)*", "ab"), ("Σ*a", "ab")]
)
def test_a_pattern_that_reads_only_as_a_textbook_one_gets_the_hint(pattern, alphabet):
    with pytest.raises(RaspError, match='syntax="textbook"'):
        regex(pattern, alphabet)


@pytest.mark.parametrize("left", [regex("a.*"), regex("a.*", "ba"), regex("a.*", "ab").to_dfa()], ids=repr)
@pytest.mark.parametrize("right", [regex(".*b"), regex(".*b", "ab").to_dfa()], ids=repr)
def test_operators(left, right):
    for combined, same in [(left & right, "a.*b"), (left | ~right, "a.*|.*a"), (~(right | left), "b.*a")]:
        assert verify(combined, regex(same, "ab")).proved


def test_a_complement_waits_for_its_alphabet():
    assert verify(~regex("a*"), regex(".*[bc].*", "abc")).proved
    assert reduce(or_, (regex("a" * length) for length in range(1, 120))).accepts("aaa")
    with pytest.raises(RaspError, match="alphabets differ"):
        regex("a", "a") & regex("a", "ab")


@pytest.mark.parametrize("pattern", ["(a | b)*", "(a|λ)b", "$(a+b)*$", "(a + b)?"])
def test_a_sign_of_python_does_not_silence_the_signs_of_a_textbook(pattern):
    with pytest.warns(UserWarning, match="another language"):
        regex(pattern)


@pytest.mark.parametrize("pattern", ["a{2}", "(ab){2,3}", "a* & b*", "~a", "a* - b", "a U b", "(a + epsilon)b"])
def test_the_operators_of_other_notations_are_not_taken_for_tokens(pattern):
    with pytest.raises(RaspError, match="is no operator"):
        regex(pattern, syntax="textbook").to_dfa()


@pytest.mark.parametrize("sign", "&∩∧~¬ᶜ")
def test_in_pythons_syntax_they_are_tokens_with_a_warning(sign):
    with pytest.warns(UserWarning, match=f"{sign} is read as a token"):
        doubted = regex(f"a*{sign}b*")
    clear = [regex(f"a*\\{sign}b*"), regex(f"a*[{sign}]b*"), regex(doubted.pattern, f"ab{sign}")]
    assert all(each.accepts(f"a{sign}") for each in [doubted, *clear, regex(doubted.pattern, syntax="python")])


def test_such_signs_are_tokens_where_that_is_clear():
    for pattern, alphabet in [("a&", "a&"), (r"a\&", None), ('a"&"', None)]:
        assert regex(pattern, alphabet, syntax="textbook").to_dfa().accepts("a&")
    assert regex(r"a{0,1}*(\epsilon + \mathtt{1})", syntax="textbook").to_dfa().accepts("a01")


@pytest.mark.parametrize(("pattern", "doubt"), [(r"(a+b)* \ a*", "LaTeX's space"), ("A^*aA^*bA^*", "A is read")])
def test_notations_of_other_books_get_a_warning(pattern, doubt):
    with pytest.warns(UserWarning, match=doubt):
        regex(pattern, syntax="textbook")


@pytest.mark.parametrize("pattern", [r"a\ b", '"A"*a', "A*Ba", "A*"])
def test_plain_tokens_and_spaces_get_none(pattern):
    assert not regex(pattern, syntax="textbook").is_empty()


def test_a_complement_sign_is_not_taken_for_a_token():
    with pytest.raises(RaspError, match="ᶜ is no operator"):
        regex("(ab)ᶜ", syntax="textbook").to_dfa()
