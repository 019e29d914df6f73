import re

import pytest

import rasp
from tests.data.languages import every_word, language


def by_enumeration(holds, alphabet, word, horizon):
    endings = [ending for length in range(1, horizon + 1) for ending in every_word(alphabet, length)]
    return [{ending[0] for ending in endings if holds(word[: end + 1] + ending)} for end in range(len(word))]


@pytest.mark.parametrize("pattern", ["(ab)*", "(a(ab)*b)*", "a*b?", "(aab|ba)*b", "abab"])
def test_automata_need_no_horizon(pattern):
    dfa = rasp.regex(pattern).to_dfa()
    for word in every_word("ab", 4):
        wanted = by_enumeration(re.compile(pattern).fullmatch, "ab", word, len(dfa))
        assert rasp.next_tokens(dfa, word) == wanted


@pytest.mark.parametrize("horizon", [1, 2, 5])
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("dyck1", ["((()))((((((", "())("]),
        ("majority, looking ahead", ["0000011111"]),
        ("two fifths", ["0000011111"]),
        ("dyck1 by shares", ["(())())("]),
        ("a third", ["0000011111"]),
        ("anbncn", ["aaabbbccc", "aba"]),
        ("last zero", ["0122"]),
    ],
)
def test_a_horizon_counts_the_next_token(name, words, horizon):
    program, holds = language(name)
    for word in words:
        assert rasp.next_tokens(program, word, horizon) == by_enumeration(holds, program.alphabet, word, horizon)


def test_a_model_gives_what_its_program_does():
    assert rasp.next_tokens(language("dyck1")[0].compile(), "(())", 9) == [{"(", ")"}] * 3 + [{"("}]
    assert rasp.next_tokens(rasp.synthesize(rasp.regex("(ab)*")).compile(), "abb") == [{"b"}, {"a"}, set()]


def test_a_far_horizon_is_searched_only_as_far_as_it_matters():
    dyck = language("dyck1")[0]
    assert rasp.next_tokens(dyck, "())", 10**9) == [{"(", ")"}, {"("}, set()]
    assert rasp.next_tokens(dyck, "(" * 200, 10**9)[-1] == {"(", ")"}
    assert rasp.next_tokens(dyck, "(" * 200, 150)[147:151] == [{"(", ")"}, {")"}, {")"}, set()]
    never = rasp.parse('@alphabet "a"\ny(i) := (i + 1) * (i + 1) == 2 * (count [j <= i] Q_a(j)) + 1')
    with pytest.raises(rasp.RaspError, match="short of the horizon"):
        rasp.next_tokens(never, "a", 10**9, max_states=1000)


def test_a_constant_beside_a_simple_fraction_is_not_taken_for_it():
    program = rasp.parse('@alphabet "0", "1"\ny(i) := mean [j <= i] Q_1(j) >= 0.5000000000000001')
    assert all(word.count("1") > 2 for word in rasp.sample(program, 4, 50))


def test_no_word_goes_past_the_max_len():
    program = rasp.parse("@max_len 4\n" + language("dyck1")[0].source)
    assert rasp.next_tokens(program, "(())", 9) == [{"(", ")"}, {")"}, {")"}, set()]


@pytest.mark.parametrize(
    ("name", "word", "horizon", "message"),
    [
        ("dyck1", "()", None, "need a horizon"),
        ("dyck2", "()", 10, "only for automata and counting programs"),
        ("dyck1", "()", 0, "horizon"),
        ("dyck1", "(x", 3, "not in the alphabet"),
    ],
)
def test_refusals(name, word, horizon, message):
    with pytest.raises(rasp.RaspError, match=message):
        rasp.next_tokens(language(name)[0], word, horizon)
