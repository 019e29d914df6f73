"""The papers' notation and the directives, rule by rule."""

import itertools

import pytest

import rasp
from tests.builder.programs import values, warnings
from tests.support.snapshots import refusal

WORDS = ["".join(word) for size in range(1, 6) for word in itertools.product("ab", repeat=size)]


def assert_means(source, meaning):
    for word, result in zip(WORDS, rasp.parse(source).run_batch(WORDS)):
        assert result.tolist() == pytest.approx([meaning(word, i) for i in range(len(word))]), word


def earlier_as(word, i):
    return [j for j in range(i) if word[j] == "a"]


@pytest.mark.parametrize(
    "formula, meaning",
    [
        ("leftmost j [j < i, Q_a(j)] j : -i", lambda w, i: min(earlier_as(w, i), default=-i)),
        ("rightmost [i > j, Q_a(j)] i - j : 0", lambda w, i: i - max(earlier_as(w, i), default=i)),
        ("max k [k < i, Q_a(k)] k % 3 : -1", lambda w, i: max((j % 3 for j in earlier_as(w, i)), default=-1)),
        ("min [j < i, Q_a(j)] (j - 1) ^ 2 : 9", lambda w, i: min(((j - 1) ** 2 for j in earlier_as(w, i)), default=9)),
        ("count [j < i, Q_a(j)] (j > 0)", lambda w, i: w[1:i].count("a")),
        ("count [True] not Q_a(j)", lambda w, i: w.count("b")),
        ("sum [j < i, Q_a(j)] j", lambda w, i: sum(earlier_as(w, i))),
        ("sum [j < i] -Q_a(j)", lambda w, i: -len(earlier_as(w, i))),
        ("mean [j < i] Q_a(j)", lambda w, i: w[:i].count("a") / max(i, 1)),
        ("exists [j > i] Q_a(j)", lambda w, i: "a" in w[i + 1 :]),
        ("forall [j > i] Q_a(j)", lambda w, i: "b" not in w[i + 1 :]),
        ("exists j [j < i] (Q_a(j) and exists k [k < j] Q_b(k))", lambda w, i: "ba" in w[:i]),
        ("count j [j < i] exists k [k > i] Q_a(k)", lambda w, i: i * ("a" in w[i + 1 :])),
        ("count j [True] (j < count k [k <= i] Q_a(k))", lambda w, i: w[: i + 1].count("a")),
        ("rightmost [j < i] j : leftmost [True] 7 : 8", lambda w, i: i - 1 if i else 7),
        ("count [True] select(indices, indices, <)(i, j)", lambda w, i: i),
        ("count [True] select(indices, indices, <)(j, i)", lambda w, i: len(w) - 1 - i),
        ("select(indices, 2, <)(i, i)", lambda w, i: i < 2),
        ('shift(tokens == "a", 1, False)(i)', lambda w, i: w[i - 1 : i] == "a"),
        ('shift(not tokens == "a" or Q_a and False, 1, False)(i)', lambda w, i: w[i - 1 : i] == "b"),
        (
            "min(i, 2) + max(i, 3) + round(i / 2) + indicator(Q_a(i))",
            lambda w, i: min(i, 2) + max(i, 3) + round(i / 2) + (w[i] == "a"),
        ),
        ('{"a": [1, 2], "b": [3, 4]}[tokens(i)][i % 2]', lambda w, i: 1 + 2 * (w[i] == "b") + i % 2),
        ('(tokens(i) + "b")[i % 2] == "a"', lambda w, i: w[i] == "a" and i % 2 == 0),
        ("6 / i if i > 0 else 0", lambda w, i: 6 / i if i else 0),
        ("1 if i < 9 else 1 / 0", lambda w, i: 1),
        ("i > 0 and 6 // i == 2", lambda w, i: i == 3),
        ("Q_a(i) + Q_a(i) * True", lambda w, i: 2 * (w[i] == "a")),
        ("i % 2 and min(count [j < i] Q_a(j), 1)", lambda w, i: i % 2 == 1 and "a" in w[:i]),
    ],
)
def test_forms(formula, meaning):
    assert_means(f"y(i) := {formula}", meaning)


@pytest.mark.parametrize(
    "plain, spellings",
    [
        ("Q_a(i) and i > 1", ["Q_a(i)&i>1", "Q_a(i) && i > 1", "Q_a(i)∧i>1"]),
        ("Q_a(i) or i > 1", ["Q_a(i)|i>1", "Q_a(i) || i > 1", "Q_a(i)∨i>1"]),
        ("not Q_a(i)", ["!Q_a(i)", "¬Q_a(i)", "!!!Q_a(i)", "Q_a(i) → ⊥", "Q_a(i)->0", "Q_a(i)<->0", "⊥↔Q_a(i)"]),
        ("Q_a(i)", ["⊤ ∧ Q_a(i)", "1 & Q_a(i) | 0", 'tokens(i) = "a"', 'tokens(i) ≠ "b"']),
        ("1 <= i - 1 <= 2", ["1 ≤ i − 1 ≤ 2", "−1 ≥ −(i−1) ≥ −2"]),
        (
            "leftmost [j < i, Q_b(j)] j : 9",
            ["◀ [j < i, Q_b(j)] j : 9", "◀_j[j<i,Q_b(j)]j:9", "◀\ufe0f k [k<i, Q_b(k)] k : 9"],
        ),
        ("rightmost [True] Q_a(j) : False", ["▶ [⊤] Q_a(j) : ⊥", "rightmost[1,1]Q_a(j):0"]),
        ("count [j <= i] Q_a(j)", ["#[j <= i] Q_a(j)", "# [j ≤ i] Q_a(j) #[j < i] no", "# k [i ≥ k] Q_a(k)"]),
        ("count [j <= i] Q_a(j)", ["# [a note]\n #[(j <= i)] Q_a(j)", "#[True, j <= i] Q_a(j)"]),
        ("i if Q_a(i) else 0", ["Q_a(i) ? i : 0", "Q_a(i)?i:0", "Q_a(i)?(i):0", "Q_a(i)?indices(i):0"]),
    ],
)
def test_spellings(plain, spellings):
    expected = [result.tolist() for result in rasp.parse(f"y(i) := {plain}").run_batch(WORDS)]
    for spelling in spellings:
        assert [result.tolist() for result in rasp.parse(f"y(i) := {spelling}").run_batch(WORDS)] == expected, spelling


def test_a_program_in_the_simulators_style():
    program = rasp.parse(
        "Q_l(i)\nQ_0(i)\nQ_?(i)\n"
        "seen?(i) := rightmost [j<i, Q_?(j)] 1 : 0\n"
        "2nd(i) := seen?(i) & !Q_0(i)\n"
        "Y(i) := leftmost [i<=j, 1] 2nd(j) : 0\n"
    )
    assert (program.alphabet, program.info.dialect) == (("l", "0", "?"), "brasp")
    assert program.run("l?0l").tolist() == [False, False, False, True]
    assert program.run("l?0l").dtype == bool


def test_brackets_as_symbols_and_in_names():
    assert values("C_((i) := #[j ≤ i] Q_((j)\nC_)(i) := #[j ≤ i] Q_)(j)\ny(i) := C_((i) = C_)(i)", "(())") == [
        0,
        0,
        0,
        1,
    ]


def test_functions_take_values_at_positions_and_hold_definitions():
    source = """
    def twice(v) { return v + v }
    def before(p) { found(k) := exists [j < k] p(j); return found }
    y(i) := sum [j <= i] twice(before(Q_a)(j))
    """
    assert_means(source, lambda w, i: sum(2 * ("a" in w[:j]) for j in range(i + 1)))


def test_a_loop_redefines_a_name_starting_from_a_constant():
    source = "y = False\nfor k in range(2) { y(i) := Q_a(i) or rightmost [j < i] y(j) : False }"
    assert_means(source, lambda w, i: "a" in w[max(i - 1, 0) : i + 1])


def test_the_new_words_stay_free():
    source = (
        "i = 10; j = 20; sum = indices; output = 1\ncount(i) := count [j < i] (sum(j) >= output)\ny = count + i + j"
    )
    assert values(source, "abcd") == [30, 30, 31, 32]


def test_directives_stand_anywhere_and_name_what_comes_later():
    program = rasp.parse(
        '@output a\n@alphabet letters, 7\na(i) := Q_7(i)\nb(i) := i\nletters = ["x", "y"]\n@dialect rasp'
    )
    assert program.alphabet == ("x", "y", 7)
    assert program.run(["x", 7]).tolist() == [False, True]


def test_a_bare_symbol_joins_the_alphabet():
    assert rasp.parse('@alphabet "a"\ny(i) := Q_b(i)\nQ_b(i)\nQ_a(i)').alphabet == ("a", "b")
    assert refusal("Q_a(i)\ny(i) := Q_b(i)").line == 2


def test_the_default_output_is_the_last_sequence_defined():
    assert values("a(i) := 1\nb(i) := 2\na(i) := 3\nk = 4\ns = full_s\nb;", "x") == [3]


@pytest.mark.parametrize(
    "formula",
    [
        "i and True",
        "not i",
        "i -> True",
        "1 if i else 0",
        "1 if 2 else 0",
        "count [j] True",
        "count [True, j] True",
        "forall [True] j",
        "0.5 or True",
        "tokens",
        "count [True] full_s",
        "count [True] (Q_a == Q_a(j))",
        "count j [True] count k [j < k] (k < i)",
    ],
)
def test_type_errors(formula):
    assert refusal(f"x = 1\ny(i) := {formula}\nz = 2").line == 2


def test_a_power_of_booleans_warns():
    assert ["exclusive or" in warning.hint for warning in warnings("y(i) := Q_a(i) ^ Q_b(i)")] == [True]
    assert warnings("y(i) := 2 ^ Q_b(i)") == []
