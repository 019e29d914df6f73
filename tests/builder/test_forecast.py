"""The forecast of a statement's steps: never too many, and enough to stop a runaway early."""

import random
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import rasp
from rasp.builder import limits
from rasp.builder import statements as running
from tests.support.snapshots import refusal

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").rglob("*.rasp"))


@pytest.fixture
def statements(monkeypatch):
    """For each top-level statement that ran to its end, the steps that were foreseen and those that it took."""
    seen = []

    @contextmanager
    def expecting(budget, least_steps):
        start, foreseen = budget.steps, least_steps()
        yield
        seen.append((foreseen, budget.steps - start))

    monkeypatch.setattr(limits.BuildBudget, "expecting", expecting)
    return seen


@pytest.mark.parametrize(
    "source",
    [
        "x = 0; for k in range(10^6) { x = x + k; }",
        "r = range(30); for a in r { for b in r { for c in r { for d in r { for e in r { x = a * b; } } } } }",
        "x = 0; for a in range(10^4) { for b in range(a) { x = x + b; } }",
        "x = 0; for a in range(10^4) { for b in range(a, 10^4) { x = x + b; } }",
        "r = range(99); x = [[[[0 for a in r] for b in r] for c in r] for d in r];",
        "x = indices; for k in range(300000) { x = x + 1; }",
        "x = indices; for k in range(250000) { x = (x + 1 if k % 2 == 0 else x * 2) + 1; }",
        "x = indices; for k in range(50000) { x = sort(x, x); }",
        "x(i) := i\nfor k in range(10^5) { x(i) := count [j <= i] (x(j) < x(i)) }",
        "def g(x) { for a in range(10^4) { for b in range(999) { x = x + 1; } } return x; } y = g(indices);",
        "def f(n) { return 1 if n < 2 else f(n - 1) + f(n - 2); } x = f(1000);",
        "def f(x, n) { return x if n == 0 else f(f(x + 1, n - 1), n - 1); } y = f(indices, 50);",
        "def f(n, code) { return code if n == 0 else f(n - 1, 2 * code) + f(n - 1, 2 * code + 1); } y = f(40, 1);",
        "def f(n) { return 1 if (n == 0) or not (n - 1) else f(n - 1) + f(n - 2); } x = f(100);",
        "def f(xs) { return 1 if len(xs) == 0 else f(xs[1:]) + f(xs[:-1]); } x = f(range(60));",
        "r = range(2000); for a, b in zip(r, r) { for c, d in zip(r, r) { x = a + d; } }",
        "n = 1; for k in range(100) { n = n * 2; for m in range(n) { x = m; } }",
        "x = [0]; for a in range(100) { x = x + x; for b in x { y = b; } }",
        "for a in range(2000) { for b in [0] * max(2000, 1) { x = a; } }",
        "def f(n) { return 1 if n < 2 else f(n - 1) + f(n - 2); } x = [f(k) for k in range(60)];",
        "def f(n) { x = 1; for k in range(n) { x = x + f(k); } return x; } y = f(40);",
        "def c(n, k) { return 1 if k in [0, n] else c(n - 1, k - 1) + c(n - 1, k); } x = c(30, 15);",
        "x = {k: [m for m in range(k)] for k in range(5000)};",
        "def a(m, n) { return n + 1 if m == 0 else a(m - 1, 1 if n == 0 else a(m, n - 1)); } x = a(4, 2);",
        'def f(s) { return [s] if len(s) == 30 else f(s + "a") + f("b" + s); } x = f("");',
        'def f(s, t) { return 0 if s == "" or t == "" else (1 + f(s[1:], t[1:]) if s[0] == t[0]'
        ' else max(f(s[1:], t), f(s, t[1:]))); } x = f("the quick brown fox jumps", "over a lazy dog and away");',
    ],
    ids=lambda source: source[:60],
)
def test_a_runaway_is_refused_at_its_first_check(source, monkeypatch):
    checks, check = [], limits.BuildBudget.check
    monkeypatch.setattr(limits, "FORECAST_AFTER", 500)
    monkeypatch.setattr(limits.BuildBudget, "check", lambda *args: checks.append(1) or check(*args))
    assert "2,000,000 steps" in refusal(source).message
    assert len(checks) == 1


@pytest.mark.parametrize(
    "source",
    [
        "n = 999; for a in range(9) { for b in range(n) { x = b; } n = 1; }",
        "n = 999; def f() { return [k for k in range(n)]; } for a in range(9) { x = f(); n = 1; }",
        "n = 999; def g() { def f() { return [k for k in range(n)]; } return f; } h = g();"
        "for a in [1] { n = 1; x = h(); }",
        "n = 1; for a in [1] { for b in [] { n = 999; } x = [k for k in range(n)]; }",
        "x = indices; for a in range(99) { y = -x + 1; x = 1; }",
        "def f() { x = 1 / 0; return [k for k in range(999)]; } y = f() if indices > 9 else 0;",
        "def f() { return len([k for k in range(999)]) > 0; } y(i) := False and f()",
        "def f(n) { return [k for k in range(n)]; } for a in range(9) { x = f(99); def f(n) { return n; } }",
        "def f(xs) { return xs; } for n in f([999, 999]) { x = n; } for n in f([1, 1]) { x = [k for k in range(n)]; }",
        "def f(xs) { return xs; } for n in [f([9, 999]), f([1, 1])][1] { x = [k for k in range(n)]; }",
        "def f(xs) { return xs; } for n in f([1, 1]) if len(f([999, 999])) else [] { x = [k for k in range(n)]; }",
        "def f(n = 999) { return [k for k in range(n)]; } x = f(n = 1);",
        "t = [[1, 2], [3, 4]]; for a in range(99) { x = t[0][1]; y = indices == t; }",
        "def f(ns) { return [[k for k in range(n)] for n in ns]; } x = [f(range(99, 101)), f(range(2)), f([1, 1])];",
        "def f(ns) { return [k for k in range(999 if 1 in ns else 0)]; } x = [f([1]), f([2])];",
        'def f(s) { return [k for k in range(999 if s[0] == "a" else 0)]; } x = [f("a"), f("b"), f("b")];',
        'def g(s) { return len([k for k in range(999 if s == "aaa" else 0)]); }'
        'def f(s) { return g(s) if len(s) == 3 else f(s + "a") + f(s + "b"); } x = f("");',
        'x = [k for k in range(999 if "a" in ["b"] or "ab"[-1] < "b" or "abc"[::2] != "ac" else 0)];',
    ],
    ids=lambda source: source[:60],
)
def test_what_only_looks_long_is_not_foreseen_to_be(source, statements):
    rasp.parse(source + "\nresult = indices;")
    assert all(foreseen <= taken for foreseen, taken in statements)


def test_the_steps_of_a_deep_recursion_are_foreseen_almost_in_full(statements):
    rasp.parse('def f(s) { return 0 if s == "" else 1 + f(s[1:]); }' + f'y = indices; x = f("{"a" * 900}");')
    foreseen, taken = statements[-1]
    assert 0.8 * taken < foreseen <= taken


def test_deeply_nested_loops_do_not_hold_the_forecast_up(statements):
    """Each level takes two passes to settle, and so does every level inside it in each of them."""
    rasp.parse("for a in [1] { x = 0; " * 40 + "x = x + 1;" + " }" * 40 + " result = indices;")
    assert all(foreseen <= taken for foreseen, taken in statements)


def test_no_statement_of_the_examples_takes_fewer_steps_than_foreseen(statements):
    for path in EXAMPLES:
        rasp.load(path)
    assert all(foreseen <= taken for foreseen, taken in statements)
    assert sum(foreseen for foreseen, _ in statements) > 1000


def _expression(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(["a", "b", "n", "n", "x", "1", "2", "3"])
    forms = ["({} + {})", "({} - {})", "({} if {} > 1 else {})", "(6 // {})", "f({})", "-{}", "min({}, {})"]
    forms += ["len([{} for b in range(n)])", "[{}, {}][0]", "({} and {})", "(not {})", "({} or {})"]
    forms += ["len([1 for b in range(9)[n:]])", "len([{} for a, b in zip([1, n], [{}, 2])[:a]])"]
    forms += ["len([{} for b in [0] * n + range(a)])", "(n in [a, {}])", "len([1 for a in range(max(b, 2))])"]
    return rng.choice(forms).format(*(_expression(rng, depth - 1) for _ in range(3)))


def _statement(rng, depth):
    if depth and rng.random() < 0.6:
        body = " ".join(_statement(rng, depth - 1) for _ in range(2))
        return f"for {rng.choice('ab')} in range({rng.choice('nab03')}) {{ {body} }}"
    return rng.choice([f"x = {_expression(rng, 3)};", f"n = {rng.choice('ab14')};", f"x = {rng.choice('n1')};"])


def test_no_random_statement_takes_fewer_steps_than_foreseen(statements):
    for seed in range(60):
        rng = random.Random(seed)
        body = f"{_statement(rng, 1)} return {_expression(rng, 2)};".replace("f(", "(")
        source = f"a = 1; b = 2; n = 3; x = indices; def f(x) {{ {body} }}"
        with suppress(rasp.RaspError):
            rasp.parse(source + " ".join(_statement(rng, 3) for _ in range(3)))
    assert all(foreseen <= taken for foreseen, taken in statements)
    assert sum(foreseen > 100 for foreseen, _ in statements) > 10


@pytest.mark.parametrize(
    "source",
    [
        "x = indices; for k in range(130000) { x = x + k; }",
        "x = 0; for k in range(70000) { x = x + indicator(indices == k); }",
        "x = indices; for k in range(70000) { y = indices > 2 * k + 1; x = x - y * 3; }",
        "x = indices; for k in range(100000) { x = k if indices == k else x; }",
        "def f(x) { for k in range(130000) { x = x + k; } return x; } y = f(indices);",
    ],
)
def test_a_loop_of_too_many_operations_is_refused_at_its_second_turn(source, monkeypatch):
    sizes, refused = [], limits.BuildBudget.refusal
    monkeypatch.setattr(limits.BuildBudget, "refusal", lambda *args: sizes.append(args[0].steps) or refused(*args))
    monkeypatch.setattr(limits.BuildBudget, "check", lambda *args: None)
    assert "250,000 operations" in refusal(source).message
    assert sizes[0] < 150_000


def test_a_long_loop_that_a_fault_ends_in_a_branch_is_not_refused():
    loop = "for k in range(130000) { x = x + k; y = 1 / (k - 3); }"
    program = rasp.parse(f"def f(x) {{ {loop} return x; }} y = f(indices) if indices > 9 else 0;")
    assert program.run("ab").tolist() == [0, 0]


def _operand(rng, depth):
    if not depth or rng.random() < 0.25:
        return rng.choice(["k", "k", "k", "x", "x", "y", "indices", "flat", "0", "2", "1.5"])
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} == {})", "({} < {})", "({} % 3)", "indicator({})"]
    forms += ["({} if indices > {} else 1 / 0 + (x + k))"]
    forms = 3 * forms + ["({} and {})", "(x == [{}])", "(0 * {})", "({} + 10.0^30)"]
    return rng.choice(forms).format(_operand(rng, depth - 1), _operand(rng, depth - 1))


def test_no_random_loop_leaves_fewer_operations_than_foreseen(monkeypatch):
    foreseen = [0]
    monkeypatch.setattr(running, "LONG_LOOP", 2)
    monkeypatch.setattr(limits.BuildBudget, "require_room", lambda _, nodes, origin: foreseen.append(nodes))
    for seed in range(200):
        rng = random.Random(seed)
        body = " ".join(f"{rng.choice('xxyk')} = {_operand(rng, 2)};" for _ in range(rng.randint(1, 3)))
        over = rng.choice(["range(60)", "range(60)", "range(30) * 2"])
        start = f"flat = indices == []; x = {rng.choice(['indices', 'flat', '1'])}; y = indices;"
        built = rasp.parse(f"{start} for k in {over} {{ {body} }} z = indices;")._built
        assert foreseen[-1] <= len(built.graph), body
    assert sum(nodes > 100 for nodes in foreseen) > 15
