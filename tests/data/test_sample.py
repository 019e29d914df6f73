import math
from collections import Counter

import pytest

import rasp
from rasp.data import counting, growth, sampler
from tests.data.languages import EXAMPLES, balanced, edit_distance, every_word, language, texts

pytestmark = pytest.mark.filterwarnings("ignore:these words are varied")


def assert_uniform(drawn, population):
    """Pearson's statistic stays within five standard deviations of its mean."""
    counts, expected, freedom = Counter(drawn), len(drawn) / len(population), len(population) - 1
    assert set(counts) == set(population)
    statistic = sum((count - expected) ** 2 / expected for count in counts.values())
    assert statistic < freedom + 5 * math.sqrt(2 * freedom) + 1e-9


def population(name, length, accept):
    program, holds = language(name)
    return [word for word in every_word(program.alphabet, length) if holds(word) == accept]


@pytest.mark.parametrize("accept", [True, False])
@pytest.mark.parametrize(
    ("name", "length"),
    [("dyck1", 8), ("majority", 7), ("majority, looking ahead", 6), ("parity", 7), ("last zero", 4), ("copy", 6)],
)
def test_every_word_is_equally_likely(name, length, accept):
    drawn = rasp.sample(language(name)[0], length, 5000, accept)
    assert drawn.uniform
    assert_uniform(texts(drawn), population(name, length, accept))


def test_patterns_automata_and_models_are_uniform_too():
    pattern = rasp.regex("(a|ab|bba)*")  # ambiguous, so that counting its parses would be biased
    words = [word for word in every_word("ab", 8) if pattern.to_dfa().accepts(word)]
    assert_uniform(texts(rasp.sample(pattern, 8, 10_000)), words)
    assert_uniform(texts(rasp.sample(pattern.to_dfa(), 8, 10_000, seed=1)), words)
    model = language("dyck1")[0].compile()
    assert_uniform(texts(rasp.sample(model, 10, 5000)), population("dyck1", 10, True))
    assert rasp.sample(model, 200, 1).uniform


@pytest.mark.parametrize("name", ["dyck1 by shares", "a third"])
def test_comparisons_of_means_and_quotients_are_counted(name):
    program, holds = language(name)
    assert_uniform(texts(rasp.sample(program, 6, 500)), population(name, 6, True))
    drawn = rasp.sample(program, 120, 10)
    assert drawn.uniform and all(map(holds, texts(drawn)))


def test_a_rare_verdict_of_a_decoder_takes_few_runs(monkeypatch):
    prompts, chain = [], sampler.Subject.chain
    monkeypatch.setattr(sampler.Subject, "chain", lambda subject, word: prompts.append(word) or chain(subject, word))
    decoder = rasp.parse('''@alphabet "a", "b", "yes", "no"
    answer(i) := "yes" if count [j <= i] Q_a(j) < 2 else "no"
    accept = tokens == "yes"
    @next answer
    @halt "yes", "no"''')
    (word,) = rasp.sample(decoder, 16, 1)
    assert word.count("a") < 2 and len(prompts) < 1000


def test_bad_steps_at_one_length_do_not_pass_for_an_empty_language():
    with pytest.raises(rasp.RaspError, match="number of steps"):
        rasp.sample(rasp.load(EXAMPLES / "decoders/parity.rasp"), 4, 1, steps="3 - n")


def test_rounding_the_counts_brings_no_bias(monkeypatch):
    """With one bit to a weight, many slots are partly empty, and leaving out the coin fails this test."""
    monkeypatch.setattr(counting, "WEIGHT_BITS", 1)
    assert_uniform(texts(rasp.sample(language("dyck1")[0], 10, 1500)), population("dyck1", 10, True))


def test_words_that_are_filtered_are_uniform(monkeypatch):
    monkeypatch.setattr(sampler, "_MOST_LISTED", 0)
    drawn = rasp.sample(language("copy")[0], 6, 5000)
    assert drawn.uniform
    assert_uniform(texts(drawn), population("copy", 6, True))


def test_long_words_follow_the_catalan_numbers():
    """The counts have 90 digits here. Of the balanced words with n pairs, C(k - 1) C(n - k) first close after k."""
    words = texts(rasp.sample(language("dyck1")[0], 300, 4000))
    assert all(map(balanced, words[:200]))

    def catalan(n):
        return math.comb(2 * n, n) // (n + 1)

    for start, k in [("()", 1), ("(())", 2)]:
        chance = catalan(k - 1) * catalan(150 - k) / catalan(150)
        for seen in (sum(word.startswith(start) for word in words), sum(word.endswith(start) for word in words)):
            assert abs(seen - 4000 * chance) < 4 * math.sqrt(4000 * chance)


def test_layers_that_are_not_kept_give_the_same_words(monkeypatch):
    program = language("dyck1")[0]
    kept = rasp.sample(program, 60, 20)
    monkeypatch.setattr(counting, "STRETCH_MOVES", 300)
    monkeypatch.setattr(counting, "STRETCHES_KEPT", 2)
    assert rasp.sample(program, 60, 20) == kept


@pytest.mark.parametrize(("name", "length"), [("dyck2", 60), ("marked copy", 41), ("addition", 30)])
def test_words_that_cannot_be_counted_are_varied_and_say_so(name, length):
    program, holds = language(name)
    with pytest.warns(UserWarning, match="not uniform"):
        drawn = rasp.sample(program, length, 100)
    words = texts(drawn)
    assert not drawn.uniform and all(holds(word) and len(word) == length for word in words)
    assert len(set(words)) == 100 and len({word[:12] for word in words}) > 40


def test_past_the_budget_a_counting_program_says_that_it_is_not_uniform():
    drawn = rasp.sample(language("dyck1")[0], 400, 5, max_states=20)
    assert not drawn.uniform and all(map(balanced, texts(drawn)))


@pytest.mark.parametrize("accept", [True, False])
@pytest.mark.parametrize(("name", "length"), [("dyck1", 12), ("anbncn", 9), ("last zero", 5)])
def test_near_words_are_a_few_edits_from_the_other_verdict(name, length, accept):
    program, holds = language(name)
    others = population(name, length, not accept)
    for word in texts(rasp.sample(program, length, 12, accept, near=True)):
        assert len(word) == length and holds(word) == accept
        assert any(edit_distance(word, other) <= 3 for other in others)


def test_near_words_lie_at_the_edge_where_random_ones_do_not():
    for accept in (True, False):
        words = texts(rasp.sample(language("majority")[0], 400, 50, accept, near=True))
        assert all(198 <= word.count("1") <= 203 and (word.count("1") > 200) == accept for word in words)
    odd = texts(rasp.sample(language("dyck1")[0], 101, 50, accept=False, near=True))
    assert all(abs(word.count("(") - word.count(")")) <= 5 for word in odd)


def test_the_seed_settles_the_words(monkeypatch):
    program = language("dyck1")[0]
    assert rasp.sample(program, 20, 5, seed=3) == rasp.sample(program, 20, 5, seed=3)
    monkeypatch.setattr(growth, "_PRACTICE", 400)
    monkeypatch.setattr(sampler, "_SEED_COST", 10**6)
    grown, again = (rasp.sample(language("copy")[0], 20, 5, seed=3) for _ in range(2))
    assert grown == again and not grown.uniform
    program = language("parity")[0]
    assert rasp.sample(program, 40, 5, seed=3) != rasp.sample(program, 40, 5, seed=4)
    assert rasp.sample(program, 40, 1)[0][-20:] != rasp.sample(program, 41, 1)[0][-20:]


def test_a_word_with_a_fault_has_neither_verdict():
    program = rasp.parse('@alphabet "a", "b", "c"\nok(i) := {"a": True, "b": False}[tokens(i)]')
    assert set(texts(rasp.sample(program, 2, 100))) == {"aa", "ba"}
    assert set(texts(rasp.sample(program, 2, 100, accept=False))) == {"ab", "bb"}


def test_a_decoder_is_judged_after_generation():
    words = rasp.sample(rasp.load(EXAMPLES / "decoders/parity.rasp"), 12, 10)
    assert all(set(word) <= {"0", "1"} and word.count("1") % 2 == 1 for word in words)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((7, 1), "there is no accepted word of length 7"),
        ((0, 1), "a length"),
        ((2.5, 1), "a length"),
        ((4, -1), "count"),
        ((4, 1, "no"), "accept must be True or False"),
        ((4, 1, True, False, -1), "seed"),
        ((100_002, 1), "limit of 100,000$"),
        ((1000, 10**7), "limit of 1,000,000,000 tokens"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(rasp.RaspError, match=message):
        rasp.sample(language("dyck1")[0], *arguments)


def test_what_has_no_such_words_is_refused():
    for thing, options, message in [
        ("(ab)*", {}, "not str"),
        (rasp.load(EXAMPLES / "sort.rasp"), {}, "recognises no language"),
        (rasp.regex("(a|b)*"), {"accept": False}, "there is no rejected word"),
        (rasp.regex("(a|b)*"), {"near": True}, "within 3 edits"),
        (rasp.regex("a.*"), {}, "the pattern has no alphabet"),
        (language("dyck1")[0].compile(max_len=16), {}, "max_len of 16"),
        (language("dyck2")[0], {}, "does not rule one out"),
    ]:
        with pytest.raises(rasp.RaspError, match=message):
            rasp.sample(thing, 21, 1, **options)
