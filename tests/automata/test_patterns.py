import random
import re

import pytest
from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

from rasp import RaspError, regex, verify
from tests.support.languages import bounded_dyck_pattern, words_up_to


def random_pattern(rng, depth, extended):
    if depth == 0:
        return rng.choice(["a", "b", "c", *([".", "[ab]", "[^a]", "[b-c]", r"\w", "", "^", "$"] * extended)])
    one, other = (random_pattern(rng, rng.randrange(depth), extended) for _ in range(2))
    repeat = rng.choice(["*", "+", "?", *(["{2}", "{,2}", "{1,3}", "{2,}", "*?", "{0}"] * extended)])
    return rng.choice([f"({one}|{other})", f"{one}{other}", f"{other}{one}", f"({one}){repeat}"])


def test_random_patterns_match_as_in_python():
    rng, words = random.Random(0), words_up_to("abc", 4)
    for _ in range(120):
        pattern = random_pattern(rng, 5, True)
        dfa = regex(pattern, "abc").to_dfa()
        assert [dfa.accepts(word) for word in words] == [bool(re.fullmatch(pattern, word)) for word in words], pattern


def test_automata_are_minimal_as_automata_lib_finds():
    rng, symbols = random.Random(1), set("abc")
    non_empty = DFA.of_length(symbols, min_length=1)
    for _ in range(60):
        pattern = random_pattern(rng, 6, False)
        theirs = DFA.from_nfa(NFA.from_regex(pattern, input_symbols=symbols)) & non_empty
        ours = regex(pattern, "abc").to_dfa()
        rows = {state: dict(zip("abc", row)) for state, row in enumerate(ours.transitions)}
        given = DFA(
            states=set(rows), input_symbols=symbols, transitions=rows, initial_state=0, final_states=ours.accepting
        )
        assert given == theirs
        assert len(ours) == len(theirs.to_complete().minify().to_complete().states)
        assert len(ours.shortest_word()) == theirs.minimum_word_length()


STAR_FREE = ["1*", "(10)*", "0*1*0*1*", "(1|01|001)*(|0|00)", "a+b+c+d+e+", "[ab]*d[bc]*", "[012]*02*"]


@pytest.mark.parametrize("pattern", STAR_FREE + [bounded_dyck_pattern(depth) for depth in (2, 3, 4, 12)])
def test_star_free_languages(pattern):
    assert regex(pattern).is_star_free()


@pytest.mark.parametrize("pattern", ["0*(10*10*)*", "(00|11|(01|10)(00|11)*(01|10))*", "(aa)*", "(aaaa)*", "(abab)*"])
def test_languages_that_are_not_star_free(pattern):
    assert not regex(pattern).is_star_free()


def test_the_cycle_is_of_a_shortest_word():
    assert regex("(abab)*").cycle().word in (["a", "b"], ["b", "a"])
    assert len(regex("(aaaa)*").cycle().states) == 4


def test_a_long_chain_is_minimised_and_star_free():
    dfa = regex("a{5000}", "ab").to_dfa()
    assert len(dfa) == 5002
    assert dfa.is_star_free()


def test_tokens_of_several_characters_are_written_end_to_end():
    pattern = regex("(push)+(pop)?", ["push", "pop"])
    assert pattern.accepts("push push pop")
    assert not pattern.to_dfa().accepts(["pop"])


def test_escapes_flags_and_numbers():
    assert regex(r"\(\d+\)", ["(", ")", 0, 1]).to_dfa().accepts(["(", 1, 0, ")"])
    assert regex("(?i)a+", "aA").accepts("aA")
    assert regex("(?x) a b  # spaced", "ab").accepts("ab")


def test_patterns_are_compared_on_non_empty_words():
    assert verify(regex("(ab)*", "ab"), regex("a(ba)*b", "ba")).proved
    assert verify(regex("(ab)*", "ab"), regex("(ab){0,20}")).counterexample == list("ab" * 21)


def test_a_pattern_past_the_budget_is_searched():
    result = verify(regex("[ab]*a[ab]{10}", "ab"), regex("[ab]*a[ab]{11}"), max_states=100)
    assert len(result.counterexample) == 11
    assert "100 states" in result.reason


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"(a)\1", "back-references"),
        ("a(?=b)", "look-ahead"),
        ("a*+", "possessive"),
        (r"\ba", "word boundaries"),
        ("(?i:a)", "flags on a group"),
        ("(a", "not a regular expression"),
        ("a{3,2}", "not a regular expression"),
        ("a{99999999999}", "not a regular expression"),
        ("ac", '"c", which is not in the alphabet'),
        ("((a{1000}){1000}){1000}", "over the limit"),
        ("(){4000000000}", "over the limit"),
        ("(" * 5000 + ")" * 5000, "nested too deeply"),
        (None, "a pattern is a string"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(pattern, cause):
    with pytest.raises(RaspError, match=cause):
        regex(pattern, "ab")


@pytest.mark.parametrize("alphabet", ["", 3, [None], [""]])
def test_bad_alphabets(alphabet):
    with pytest.raises(RaspError, match="alphabet|token"):
        regex("a", alphabet)


@pytest.mark.parametrize("pattern", ["Σ*aΣ*", "(a∪b)*", "(aa|ε)b"])
@pytest.mark.filterwarnings("ignore:.*as a textbook pattern")
def test_a_textbook_sign_is_a_token_only_if_the_alphabet_says_so(pattern):
    with pytest.raises(RaspError, match="ordinary character"):
        regex(pattern).is_star_free()
    assert not regex(pattern, "abΣ∪ε").to_dfa().is_empty()
