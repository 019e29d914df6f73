import random

import pytest

import rasp
from rasp import ltl, regex, verify
from tests.support.languages import words_up_to

MIRRORS = {"Y": "X", "Z": "WX", "O": "F", "H": "G", "S": "U", "T": "R"}


def until(p, q):
    return [any(q[k] and all(p[i:k]) for k in range(i, len(p))) for i in range(len(p))]


def negated(p):
    return [not value for value in p]


def meaning(operator, p, q):
    """By the textbook definitions."""
    if operator in MIRRORS:
        return meaning(MIRRORS[operator], p[::-1], q[::-1])[::-1]
    return {
        "!": negated(p),
        "&": list(map(min, p, q)),
        "|": list(map(max, p, q)),
        "->": list(map(max, negated(p), q)),
        "<->": [a == b for a, b in zip(p, q)],
        "X": [*p[1:], False],
        "WX": [*p[1:], True],
        "F": [any(p[i:]) for i in range(len(p))],
        "G": [all(p[i:]) for i in range(len(p))],
        "U": until(p, q),
        "W": [value or all(p[i:]) for i, value in enumerate(until(p, q))],
        "R": negated(until(negated(p), negated(q))),
        "M": until(q, list(map(min, p, q))),
    }[operator]


def random_formula(rng, depth):
    if depth == 0:
        atom = rng.choice(["a", "b", "c", "a", "b", "true"])
        return atom, lambda word: [atom in (token, "true") for token in word]
    (left, p), (right, q) = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    unary = rng.random() < 0.4
    operator = rng.choice(("! X WX F G Y Z O H" if unary else "& | -> <-> U W R M S T").split())
    text = f"{operator} {left}" if unary else f"({left} {operator} {right})"
    return text, lambda word: meaning(operator, p(word), q(word))


@pytest.mark.filterwarnings("ignore:.*never hold together")
def test_random_formulas():
    rng, words = random.Random(0), words_up_to("abc", 4)
    for _ in range(40):
        formula, truth = random_formula(rng, 4)
        at, position = rng.choice([("first", 0), ("last", -1)])
        verdicts = rasp.parse(ltl(formula, "abc", at=at)).accepts_batch(words)
        assert verdicts.tolist() == [truth(word)[position] for word in words], formula


def test_the_source_is_readable():
    assert ltl("G(a -> F b)", "ab").splitlines() == [
        "# G(a -> F b)",
        "# The verdict is its truth at the first position.",
        "@dialect brasp",
        '@alphabet "a", "b"',
        "",
        "eventually1(i) := exists [j >= i] Q_b(j)",
        "always1(i) := forall [j >= i] (Q_a(j) -> eventually1(j))",
        "holds(i) := always1(i)",
        "verdict(i) := leftmost [True] holds(j) : False",
    ]


@pytest.mark.parametrize(
    ("formula", "pattern"),
    [("a", "a.*"), ("a S b", ".*ba*"), ("aUb", "a*b.*"), ("GFa", ".*a"), ("a | b & X b", "a.*|bb.*"), ("Y'b'", ".*b.")],
)
def test_past_formulas_are_read_at_the_end_and_others_at_the_start(formula, pattern):
    assert verify(rasp.parse(ltl(formula)), regex(pattern, "ab")).proved


def test_any_token_can_be_quoted():
    assert rasp.parse(ltl("F '\"'", 'a"')).accepts('a"')
    assert rasp.parse(ltl("'(' U \"G{}\"", ["(", "G{}"])).accepts(["(", "G{}"])


def test_depth_needs_no_recursion():
    assert rasp.parse(ltl("!(b | " * 2000 + "a" + ")" * 2000, "ab")).accepts("a")


@pytest.mark.parametrize(
    ("formula", "cause"),
    [("a U", "ends too soon"), ("", "ends too soon"), ("a b", "from here"), ("A", "from here"), ("F c", "alphabet")],
)
def test_refusals(formula, cause):
    with pytest.raises(rasp.RaspError, match=cause):
        ltl(formula, "ab")


@pytest.mark.parametrize("formula", ["[](a -> <>b)", "◻(Q_a → ◊Q_b)", "G(Q_a->FQ_b)"])
def test_other_spellings(formula):
    assert verify(rasp.parse(ltl(formula, "ab")), regex(".*b")).proved


def test_a_predicate_may_name_a_bracket():
    assert verify(rasp.parse(ltl("(Q_( U Q_))", "()")), regex(r"\(*\).*")).proved


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("formula", "pattern"),
    [
        ("X[!] b", ".b.*"),
        ("F(a & last)", ".*a"),
        ("G(b -> start)", ".a*"),
        ("\ufeff# a comment\r\n$\\mathbf{G}(a \\to \\Diamond b)$\r\n", ".*b"),
    ],
)
def test_notations_of_other_tools(formula, pattern):
    assert verify(rasp.parse(ltl(formula, "ab")), regex(pattern)).proved


def test_an_end_is_a_token_if_the_alphabet_has_it():
    assert rasp.parse(ltl("start & X last", ["start", "last"])).accepts("start last start")


@pytest.mark.parametrize(
    ("formula", "doubt"),
    [
        ("F last", "`last` is a token"),
        ("F(a & !c & b)", "never hold"),
        ("G(a -> b | c)", "never hold"),
        ("X[!] X a", "WX"),
    ],
)
def test_warnings(formula, doubt):
    with pytest.warns(UserWarning, match=doubt):
        ltl(formula)


def test_long_atoms_are_not_cut_into_letters():
    program = rasp.parse(ltl("G(req -> F ack)"))
    words = ["req", "req ack", "ack req", "req idle ack", ["req", "idle"]]
    assert [program.accepts(word) for word in words] == [False, True, False, True, False]
    assert rasp.parse(ltl("G(a -> F b)")).accepts("acb")


def test_a_long_token_leaves_other_words_a_token_per_character():
    program = rasp.parse("@dialect brasp\ny(i) := Q_a(i) or Q_EOS(i)")
    assert program.run("aba").tolist() == program.run("a a").tolist() == [True, False, True]
    assert program.run("b EOS").tolist() == [False, True]
    assert len(rasp.parse("@dialect brasp\ny(i) := Q_EOS(i)").run("aba")) == 3
    assert rasp.parse(ltl("!X X !req")).accepts("idle idle")
