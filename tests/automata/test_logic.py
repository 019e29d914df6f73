import random
import subprocess

import pytest

from rasp import RaspError, automaton, logic, regex
from rasp.automata import Formula, find_alphabet
from tests.support.extras import require_program
from tests.support.languages import words_up_to


def random_formula(rng, depth, names, remainders=True):
    """As we write it, as Python on the word `w`, and as MONA does, where the set A holds the positions of a."""
    if names and depth <= 0:
        x, y, shift, sign = (
            rng.choice(names),
            rng.choice(names),
            rng.randrange(3),
            rng.choice(["<", "<=", "==", "!=", ">", ">="]),
        )
        atoms = [(f"Q_a({x})", f"w[{x}] == 'a'", f"{x} notin A"), (f"Q_b({x})", f"w[{x}] == 'b'", f"{x} in A")]
        tests = [f"{x} {sign} {y} + {shift}", f"{x} {sign} {shift}"]
        if remainders:
            tests += [f"({x} + {shift}) % 3 {sign} 1", f"{x} % 2 {sign} {y} % 3", f"{shift} {sign} {x} - 1"]
            atoms.append((f"Q_a({x} + {shift})", f"w[{x} + {shift}:][:1] == 'a'", ""))
        return rng.choice(atoms + [(text, text, text.replace("==", "=").replace("!=", "~=")) for text in tests])
    if not names or rng.random() < 0.4:
        x = rng.choice("xyz")
        p, python, mona = random_formula(rng, depth - 1, [*names, x], remainders)
        if rng.random() < 0.5:
            return f"(exists {x}. {p})", f"any({python} for {x} in range(len(w)))", f"(ex1 {x}: {x} < n & {mona})"
        return f"(∀{x} {p})", f"all({python} for {x} in range(len(w)))", f"(all1 {x}: {x} < n => {mona})"
    (p, p_python, p_mona), (q, q_python, q_mona) = (random_formula(rng, depth - 1, names, remainders) for _ in "pq")
    ours, python, mona = rng.choice(
        [("and", "and", "&"), ("or", "or", "|"), ("->", "<=", "=>"), ("<->", "==", "<=>"), ("& !", "and not", "& ~")]
    )
    return f"({p} {ours} {q})", f"(({p_python}) {python} ({q_python}))", f"(({p_mona}) {mona} ({q_mona}))"


def test_random_formulas_against_python():
    rng, words, languages = random.Random(0), words_up_to("ab", 5), set()
    for _ in range(60):
        formula, python, _ = random_formula(rng, 4, [])
        dfa, truth = logic(formula, "ab"), eval(f"lambda w: {python}")
        assert list(map(dfa.accepts, words)) == list(map(truth, words)), formula
        languages.add(dfa)
    assert len(languages) > 15


def test_random_formulas_against_mona(tmp_path):
    """MONA's sets are finite and its positions unbounded, so the word's length n is the size of a set W."""
    require_program("mona")
    rng, languages = random.Random(1), set()
    for _ in range(15):
        formula, _, mona = random_formula(rng, 5, [], remainders=False)
        program = f"var2 A, W; ex1 n: (all1 p: p in W <=> p < n) & {mona};"
        (tmp_path / "f.mona").write_text(program)
        theirs = automaton(
            subprocess.check_output(["mona", "-gw", tmp_path / "f.mona"], text=True), alphabet=["01", "11", "00", "10"]
        )
        ours = logic(formula, "ab")
        assert theirs.to_dfa(["01", "11"]).transitions == ours.transitions, formula
        assert theirs.to_dfa(["01", "11"]).accepting == ours.accepting, formula
        languages.add(ours)
    assert len(languages) > 5


@pytest.mark.parametrize(
    ("formula", "pattern"),
    [
        ("forall x. Q_a(x) -> exists y. x < y and Q_b(y)", ".*b"),
        ("∀x∃y(x≤y∧Q_b(y))", ".*b"),
        (r"$\forall x \left( Q_{a}(x) \rightarrow \exists y > x\, Q_b(y) \right)$", ".*b"),
        ("\ufeff# a comment\r\nexists x y z:\r\n  x < y < z & Q_b(y)\r\n", ".+b.+"),
        ("forall x_{1}, x'. x' = x_1 + 1 => !(Q_a(x_1) /\\ Q_a(x'))", "a?(b+a?)*"),
        ("forall x. Q_a(x) <-> x ≡ 0 (mod 2)", "(ab)*a?"),
        ("Q_a(0) and exists x. Q_b(x) or true", "a.*"),
        ("not exists x. Q_a(x) and exists x. x == 2", "b*|..?"),
    ],
)
def test_spellings(formula, pattern):
    assert logic(formula, "ab") == regex(pattern, "ab").to_dfa()


def test_any_token_can_be_named():
    assert logic("""Q_((0) and Q_")"(1) and Q_'"'(2) and Q_req(3)""").shortest_word() == ["(", ")", '"', "req"]


def test_many_variables():
    names = [f"x{number}" for number in range(30)]
    formula = f"exists {', '.join(names)}. {' < '.join(names)} and " + " and ".join(f"Q_a({name})" for name in names)
    assert logic(formula, "ab") == regex("(b*a){30}.*", "ab").to_dfa()


def test_depth_needs_no_recursion():
    assert logic("exists x. " + "!(Q_b(x) | " * 1100 + "Q_a(x)" + ")" * 1100).accepts("a")


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("exists x. x < y", "binds `y`"),
        ("(exists x. Q_a(x)) and Q_b(x)", "binds `x`"),
        ("exists x. Q_c(x)", "not in the alphabet"),
        ("exists x, y. S(x, y)", r"no predicate `S`[\s\S]*y == x \+ 1"),
        ("exists X. forall x. X(x)", r"no predicate `X`[\s\S]*never a set"),
        ("Q_a(max)", "forall y. y <= x"),
        ("exists x.", "ends too soon"),
        ("exists x. x % 0 == 0", "cannot be 0"),
        ("exists x. x + 1 % 2 == 0", "from here"),
        ("exists x. x == 999999999", "budget"),
    ],
)
def test_refusals(formula, cause):
    with pytest.raises(RaspError, match=cause):
        logic(formula, "ab", max_states=100)


def test_one_rule_finds_the_alphabet():
    named = [regex("a|[cd]"), Formula("F req", "ltl"), Formula("Q_b(0)", "logic")]
    assert find_alphabet(named) == ("a", "b", "c", "d", "req")
    assert find_alphabet([*named, regex("a", "za")]) == ("z", "a")
    assert find_alphabet([regex("a", "za")], "xy") == ("x", "y")
    assert find_alphabet([regex("a.")]) is None


def test_a_constant_may_stand_before_the_variable():
    assert logic("exists x. Q_a(x) and Q_b(1 + x)", "ab") == regex(".*ab.*", "ab").to_dfa()
    for term in ("x + x", "3 - x"):
        with pytest.raises(RaspError, match="plus or minus a constant"):
            logic(f"exists x. Q_a({term})", "ab")


@pytest.mark.parametrize("left", ["x", "x - 2", "x + 5", "x % 2", "(x + 1) % 3", "y - 1", "y % 2"])
def test_a_term_against_a_remainder_agrees_with_python(left):
    for sign in ("==", "<", ">="):
        test = f"{left} {sign} (y + 1) % 3"
        dfa = logic(f"exists x, y. Q_a(x) and Q_b(y) and {test}", "abc")
        for x, y in ((x, y) for x in range(7) for y in range(7) if x != y):
            word = ["a" if i == x else "b" if i == y else "c" for i in range(7)]
            assert dfa.accepts(word) == eval(test, {"x": x, "y": y}), (test, x, y)


def test_two_large_moduli_meet_the_budget():
    with pytest.raises(RaspError, match="budget"):
        logic("exists x, y. x % 3000 == y % 3000 and Q_a(x) and Q_b(y)", max_states=4_000)
