"""Classic RASP, rule by rule. tests/cases/classic.jsonl adds values that the original interpreter gave."""

import itertools

import pytest

import rasp
from tests.builder.programs import constant, values, warnings
from tests.support.snapshots import refusal


@pytest.mark.parametrize(
    "source, expected",
    [
        ("x = [True + True, 2^100, 2^-2, 4/2, -7 % 3, 7.5 % -2];", [2, 2**100, 0.25, 2.0, 2, -0.5]),
        ("x = [round(0.5), round(1.5), round(-2.5), 0.1 + 0.2 == 0.3];", [0, 2, -2, False]),
        ('x = ["a" + "b", "ab" * 2, "a" * False, "B" < "a", "1" == 1];', ["ab", "abab", "", True, False]),
        ('x = "%03d" % 7;', "007"),
        ("x = [[1] + [2], 2 * [0], [1, [2]] == [1.0, [2]], [1, 2] < [1, 2, 0]];", [[1, 2], [0, 0], True, True]),
        ("x = [{1: 2, 3: 4} == {3: 4, 1: 2}, {1: 2} == {1: 3}, max([1], [0, 5])];", [True, False, [1]]),
        ('x = {1: "a", 0: "b", 1.0: "c", True: "d"};', {1: "d", 0: "b"}),
        ('x = [2 and 3, 0 and 3, "" or [], 2 or 3];', [3, 0, [], 2]),
        ('x = [not v for v in [0, 0.0, False, "", [], {}, "0", [0], min]];', [True] * 6 + [False] * 3),
        ("x = 1 if [] else [2] if True else never_defined;", [2]),
        ('x = ["abc"[-1], [1, 2][True], {"a": [5]}["a"][0], ([1] + [2])[(1)], [1, 2][1.0]];', ["c", 2, 5, 2, 2]),
        ('x = [1 in [True], "bc" in "abc", "k" in {"k": 0}, [1] in [[1]], 2 not in [2]];', [True] * 4 + [False]),
        ('x = [indicator("a"), indicator(0), len("ab"), len({1: 2})];', [1, 0, 2, 1]),
        ("x = [range(2), range(1, 3), range(5, 0, -2), range(-1)];", [[0, 1], [1, 2], [5, 3, 1], []]),
        ('x = {k: v for k, v in zip(["a", "b"], [1, 2])};', {"a": 1, "b": 2}),
        ('x = [k for k in {"b": 1, "a": 2}];', ["b", "a"]),
        ("a, b = 1, 2; a, b = b, a; x = a, b;", [2, 1]),
        ('a, b = "pq"; c, d = {5: 0, 6: 0}; x = a, b, c, d;', ["p", "q", 5, 6]),
        ("def f() { return 1, 2; } a, x = f();", 2),
        ("x = 0; for a, b in [[1, 2], [3, 4]] { for c in {9: 0} { x = x + a * b + c; } }", 32),
        ("for k in [1, 2] { y = k; } x = [k, y];", [2, 2]),
        ("k = 1; ys = [k for k in [5]]; x = k;", 1),
        ("def f() { return later; } later = 1; later = 2; x = f();", 2),
        ("k = 1; def f() { k = k + 1; return k; } x = [f(), f(), k];", [2, 2, 1]),
        ("def add(a) { def to(b) { return a + b; } return to; } fs = [add(1), add(2)]; x = fs[0](fs[1](3));", 6),
        ("def f() { return k; } def g(k) { return f(); } k = 1; x = g(2);", 1),
        ("def f(n) { return 0 if n == 0 else 1 + f(n - 1); } x = f(3000);", 3000),
        ("1 + 2; y = out * 2; x = out + 1;", 7),
        ("def f() { 5; return 6; } 1; y = [out, f()]; x = y;", [1, 6]),
        ('x = [max(1, 1.0), min(1, True), max("a", "b"), min(3, 1, 2), max([4, 6, 5])];', [1.0, True, "b", 1, 6]),
        (
            'y = (indices * 2)("abc"); x = [y[1], len(y), y + [1], y == [0, 2, 4], 4 in y];',
            [2, 3, [0, 2, 4, 1]] + [True] * 2,
        ),
        ('a, b = tokens("pq"); x = [t + b for t in sort(tokens, tokens)("ba")];', ["aq", "bq"]),
        ('x = select(indices, indices, <)("ab")[:];', [[False, False], [True, False]]),
        ('x = (tokens_int + 1)((indices * 3)("ab"))[:];', [1, 4]),
        ("x = [tokens_asis([1, 0])[0], tokens_asis([True, False])[0]];", [1, True]),
    ],
)
def test_constants(source, expected):
    assert repr(constant(source)) == repr(expected)


@pytest.mark.parametrize(
    "source, word, expected",
    [
        ("k = 1; y = indices + k; k = 2;", "ab", [1, 2]),
        ("y = tokens;", [1, 2.0, True], ["1", "2.0", "True"]),
        ("y = tokens_int;", [-1.7, 2.9], [-1, 2]),
        ("y = tokens_float;", ["1e3", "inf"], [1000, float("inf")]),
        ("y = tokens_bool;", "0", [True]),
        ("y = tokens_asis[0];", [1, 0, 2.5], [1, 1, 1]),
        ("tokens = tokens_int; y = tokens + 1;", "12", [2, 3]),
        ("y = (indices + 2) ^ 70;", "ab", [2**70, 3**70]),
        ("y = tokens * (indices > 0);", "ab", ["", "b"]),
        ('y = "<%d>" % indices;', "ab", ["<0>", "<1>"]),
        ("y = indices and 5;", "ab", [False, True]),
        ("y = indices != 1;", "ab", [True, False]),
        ("y = 0 if indices == 0 else 1 / indices;", "abc", [0, 1, 0.5]),
        ("y = 1 if indices < 9 else [][0];", "a", [1]),
        ('y = "a" if length > 1 else 1;', "a", [1]),
        ('y = "a" if length > 1 else 1;', "ab", ["a", "a"]),
        ('y = "b" in tokens;', "ab", [True, True]),
        ('y = tokens in "ac";', "ab", [True, False]),
        ('y = tokens in {"b": 0};', "ab", [False, True]),
        ("y = 1 in [indices, 5];", "ab", [False, True]),
        ("y = 2 * indices in indices;", "abc", [True, True, False]),
        ('y = "xyz"[-indices];', "abc", ["x", "z", "y"]),
        ("y = [5, 6][indices * 1.0];", "ab", [5, 6]),
        ("y = [tokens, tokens + tokens][indices];", "ab", ["a", "bb"]),
        ('y = {"a": [1, 2], "b": [3, 4]}[tokens][indices % 2];', "aabb", [1, 2, 3, 4]),
        ('y = [{"k": 1}, {}][indices]["k"];', "a", [1]),
        ("y = (tokens + tokens)[(-2)];", "abc", ["bb"] * 3),
        ("y = tokens[7];", "ab", [0, 0]),
        ("y = tokens[-1 - indices];", "abc", ["c", "b", "a"]),
        ("def f(length) { return tokens[-2]; } y = f(0);", "abc", ["b"] * 3),
        ("y = selector_width(select(indices / 2, True, ==));", "abc", [1, 1, 1]),
        ("y = selector_width(not (select(indices, indices, <) or select(indices, 2, ==)));", "abc", [2, 1, 0]),
        ('y = aggregate(select(indices, indices, <=), tokens == "a");', "abba", [1, 0.5, 1 / 3, 0.5]),
        ("y = aggregate(select(indices, indices - 1, ==), tokens, tokens);", "abc", ["a", "a", "b"]),
        ("y = aggregate(not full_s, tokens);", "ab", [0, 0]),
        ("y = aggregate(full_s, tokens);", "a", ["a"]),
        ("y = aggregate(full_s, 3);", "ab", [3, 3]),
        ('length = 0; full_s = 0; selector_width = 0; y = count(sort(tokens, tokens), "a");', "aba", [2, 2, 2]),
        ("y = count(tokens_int, indices);", "0023", [3] * 4),
        ("y = sort(7, tokens);", "ba", [7, 7]),
        ("y = shift(indices, 2 - indices, -1);", "abc", [-1, -1, 1]),
        ("y = load_from_location(indices + 1, -1);", "ab", [0, 0]),
        ("y = mark_last_instance(tokens, tokens);", "aba", [False, True, True]),
        ("y = indices; for s in [tokens] { s; }", "ab", [0, 1]),
    ],
)
def test_sequences(source, word, expected):
    assert values(source, word) == expected


@pytest.mark.parametrize(
    "call, meaning",
    [
        ("length", lambda w, i: len(w)),
        ("selector_width(select(tokens, tokens, <))", lambda w, i: sum(t < w[i] for t in w)),
        ("has_focus(select(tokens, tokens, >))", lambda w, i: max(w) > w[i]),
        ('count(tokens, "a")', lambda w, i: w.count("a")),
        ('contains(tokens, "a")', lambda w, i: "a" in w),
        ("average(indices)", lambda w, i: (len(w) - 1) / 2),
        ('shift(tokens, -2, "_")', lambda w, i: (w + "__")[i + 2]),
        ('mark_first_instance(tokens, "a")', lambda w, i: w.find("a") == i),
        ('mark_last_instance(tokens, "a")', lambda w, i: w.rfind("a") == i),
        ('aggregate(select_from_first(tokens, "a"), indices, -1)', lambda w, i: w.find("a")),
        ('aggregate(select_from_last(tokens, "a"), indices, -1)', lambda w, i: w.rfind("a")),
        ("sort(indices, tokens)", lambda w, i: sorted(range(len(w)), key=w.__getitem__)[i]),
        ("aggregate(select_next_identical(tokens), indices, -1)", lambda w, i: w.find(w[i], i + 1)),
    ],
)
def test_the_library_against_python(call, meaning):
    words = ["".join(word) for size in range(1, 6) for word in itertools.product("abc", repeat=size)]
    for word, result in zip(words, rasp.parse(f"y = {call};").run_batch(words)):
        assert result.tolist() == [meaning(word, i) for i in range(len(word))], word


@pytest.mark.parametrize(
    "statement",
    [
        *(f"{name} = 1;" for name in ["True", "indices", "out", "get", "len", "range", "zip", "round", "tokens_int"]),
        "def f(out) { return 1; }",
        "x = [1 for indices in []];",
        'x = "a" < 1;',
        'x = "a" + 1;',
        "x = 1 % 0;",
        "x = {[1]: 2};",
        "x = False and never_defined;",
        "x = 1 if full_s else 2;",
        "x = [1] if indices else [2];",
        "x = full_s + full_s;",
        "x = full_s == full_s;",
        'for c in "ab" { x = c; }',
        "x = range(1, 2, 0);",
        "x = range(0.5);",
        'x = zip("ab", "cd");',
        "x = [1][0.5];",
        "x = [1][tokens];",
        "x = tokens([]);",
        "x = contains(1, 1);",
        "draw(full_s);",
        "set example 5",
    ],
)
def test_refused_without_a_word(statement):
    assert refusal(f"y = tokens;\n{statement}\nz = y;").line == 2


@pytest.mark.parametrize(
    "statement, word",
    [
        ("y = tokens_int;", "a"),
        ("y = tokens_int + 1;", ["1.5"]),
        ("y = (0 - indices) ^ 0.5;", "ab"),
        ("y = (indices == 0) or (1 / indices > 0);", "ab"),
        ("y = [1][indices];", "ab"),
        ('y = [{"k": 1}, {}][indices]["k"];', "ab"),
        ("y = average(tokens);", "aa"),
        ("y = shift(tokens, 1, 0);", "ab"),
        ("y = sort(tokens_int, tokens);", "ab"),
    ],
)
def test_a_fault_on_a_word_points_at_the_users_line(statement, word):
    program = rasp.parse(f"x = 1;\n{statement}")
    with pytest.raises(rasp.RaspError) as fault:
        program.run(word)
    assert fault.value.line == 2


def test_nothing_runs_on_the_example_or_for_display():
    assert values('set example "ab"\nbad = 1 / indices;\ntokens_int("ab");\ny = tokens_int;', "12") == [1, 2]


def test_a_function_is_not_checked_until_it_is_called():
    source = "def f(a) {\n  return a + never_defined;\n}\ny = indices;\n"
    assert values(source, "a") == [0]
    error = refusal(source + "z = f(1);")
    assert (error.line, error.column) == (2, 14)
    assert "<string>:5:5" in str(error)


@pytest.mark.parametrize(
    ("line", "warns"),
    [
        ('y(i) := tokens(i) == "A"', True),
        ('y(i) := count [j < i] ("A" != tokens(j))', True),
        ('for k in range(3) { y = tokens_asis == "A"; }', True),
        ('y = (tokens == "a") or (tokens == "1");', False),
        ('y(i) := ("A" if i == 0 else tokens(i)) == "A"', False),
        ('def pads(s) { return s == "A"; } y = pads(tokens);', False),
        ('ys = [tokens == t for t in ["a", "A"]]; y = ys[0];', False),
    ],
)
def test_a_token_that_the_alphabet_lacks_warns_once(line, warns):
    assert not warnings(line)
    for source in (f'@alphabet "a", 1\n{line}', f'{line}\n@alphabet "a", 1'):
        found = [(warning.origin.span.text, "not in the alphabet" in warning.message) for warning in warnings(source)]
        assert found == [('"A"', True)] * warns


@pytest.mark.parametrize("comparison", ["tokens == 1", 'tokens == ["a"]'])
def test_a_comparison_that_never_holds_warns_once(comparison):
    source = f"for k in range(3) {{ y = {comparison}; }}"
    assert values(source, "1a") == [False, False]
    assert ["never equals" in warning.message for warning in warnings(source)] == [True]
