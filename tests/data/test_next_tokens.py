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
