"""Words, and where statements begin and end."""

import pytest

import rasp
from rasp.syntax.lines import group_lines, is_complete
from tests.builder.programs import constant, values
from tests.support.snapshots import refusal


@pytest.mark.parametrize(
    "source, expected",
    [
        ("x = 007;", 7),
        ("x = [1., .5, 1e3, 2.5E-1];", [1.0, 0.5, 1000.0, 0.25]),
        (r'x = len("\n");', 2),
        ('x = "§#é😀"; # "', "§#é😀"),
        ("X = 1; x = 2; _x9 = X; x = _x9;", 1),
        ("s = 5; open = 2; x = s-open;", 3),
        ("x = [1, # one\n  # nothing\n  2 + # two\n 1];", [1, 3]),
        ("x = len (range (3)) + len(zip ([1])) + round (1.2);", 5),
        ("myrange = 2; def mylen(a) { return a; } x = mylen(myrange);", 2),
        ("def f(a, b,) { return a + b; } x = [f(1, 2,), {1: 2,}[1],];", [3, 2]),
        ("x = [7 // 2, 2 ** 3, 1 != 2];", [3, 8, True]),
        ("x = 1; x += 2; x *= 4; x -= 2; x //= 3; x ^= 2; x %= 5; x /= 8;", 0.5),
        ('x = [range(6)[1:5:2], range(3)[::-1], "abc"[1:], "abc"[:-1]];', [[1, 3], [2, 1, 0], "bc", "ab"]),
        ("def f(a, b = 2, c = 3) { return [a, b, c]; } x = f(1, c = 5);", [1, 2, 5]),
        (";; def f() { return 1; }; x = f();;", 1),
        ("y = 1; x = y + 1;", 2),
        ("def f() { y = 1\n return y }\nx = f()", 1),
        ("for k in [1, 2] { x = k }", 2),
        ("def f()\n{ # why\n  return 4; # so\n  # done\n}\nx = f()", 4),
        ("x = 1\n+ 2", 3),
        ("x = 1\n\n# still\n- 2\n* 3", -5),
        ("x = 1\nif False\nelse 2", 2),
        ("x = 1\n, 2", [1, 2]),
        ("x = [5, 6]\n[1]", 6),
        ("x = 1;\n- 2", 1),
        ("x = 1\nnot x", 1),
        ("x = 1\nnot in [1]", False),
        ('x = 1\nset example "ab"\n-x', 1),
        ('set selector example ["a",\n "b"]\nshow example\ns-op examples off\nfull seq display on\nx = 1', 1),
        ("x = 1\nexit\nx = 2 ) $", 1),
        ("x = 1\nquit()\nx = 2", 1),
        ("exits = 1; full = 2; display = 3; setting = 4; x = exits + full + display + setting;", 10),
        ("count = [1]; sum = [2]; i = 0; output = 3; exists = 4; x = count[i] + sum [i] + output + exists;", 10),
        ("x = 1 #[j <= i] is a comment here\n#[j <= i] and here", 1),
        ("x = 1 + #[j <= i] and where no formula is being read\n 1", 2),
    ],
)
def test_text_means(source, expected):
    assert constant(source) == expected


KEYWORDS = "and or not if else for in def return load draw set show example examples selector on exit quit"


@pytest.mark.parametrize("word", KEYWORDS.split())
def test_keywords_are_not_names(word):
    error = refusal(f"x = 1;\n{word} = 2;")
    assert (error.line, error.column, error.message) == (2, 1, f"`{word}` is a keyword, so it cannot be a name")


def test_select_and_aggregate_are_also_variables():
    source = "select = select(indices, indices, <=); aggregate = aggregate (select, indices);"
    assert values(source + "y = aggregate + aggregate(select (indices, 1, ==), indices);", "abc") == [1, 1.5, 2]


PROGRAM = (
    '# Running count, café\n@alphabet "a", "b"\n\nn(i) := count [j <= i]\n  Q_a(j)\nset example "ab"\ny = n * 2;\n'
)
SAVED = {
    "byte-order mark": "\ufeff" + PROGRAM,
    "Windows": "\ufeff" + PROGRAM.replace("\n", "\r\n"),
    "old Mac": PROGRAM.replace("\n", "\r"),
    "doubled returns": PROGRAM.replace("\n", "\r\r\n"),
    "no last newline": PROGRAM.rstrip(),
    "trailing space": PROGRAM.replace("\n", " \t\n"),
    "tabs": PROGRAM.replace(" ", "\t"),
    "no-break spaces": PROGRAM.replace(" ", "\xa0"),
    "form feeds": PROGRAM.replace("\n", "\n\f"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_files_as_editors_save_them(text, tmp_path):
    path = tmp_path / "my program.rasp"
    path.write_bytes(text.encode())
    for program in (rasp.load(path), rasp.parse(text), rasp.parse(f'load "{path}"')):
        assert program.run("aba").tolist() == [2, 2, 4]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_other_encodings_are_named_as_the_cause(encoding, tmp_path):
    (tmp_path / "p.rasp").write_bytes(PROGRAM.encode(encoding))
    with pytest.raises(rasp.RaspError, match="UTF-8"):
        rasp.load(tmp_path / "p.rasp")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_and_columns_count_characters(end):
    error = refusal(f'\ufeffx = 1{end}{end}\ty = "é😀" + missing{end}')
    assert (error.line, error.column) == (3, 13)


@pytest.mark.parametrize(
    "text, complete",
    [
        ("x = 1", True),
        ("x = 1 +", False),
        ("def f() {\n return 1;", False),
        ("y(i) := rightmost [j < i] a(j)", False),
        ("y(i) := rightmost [j < i] a(j) : 0", True),
        ("set example", False),
        ("x = )", True),
        ("# nothing", True),
    ],
)
def test_is_complete(text, complete):
    assert is_complete(text) is complete


@pytest.mark.parametrize(
    "groups",
    [
        ["x = 1;", "-x", "y = 2\n# more\n + 3", 'set example "a"', "[1]"],
        ["def f() { # a comment\n  y = 1; # another\n  return y;\n}", "(f)()"],
        ["y(i) := rightmost [j < i] a(j)\n  : 0", 'z = "#"\n + "b"'],
        ["def f() {\n  y = 1 1;\n\n  return y;\n}", "x = 1;"],
        ["x = f(1 1", "y = 2;"],
        ["x = {\n" + '"}": 1, # (\n' * 3000 + "};", "y = 2;"],
        ["x = 0" + " if a else\n0" * 1500, "y = 2;"],
        ["x = 0" + "\n + a[1]" * 3000, "y = 2;"],
        ["def f() {\n" + "  y(i) := (#[j <= i] a(j))\n" * 60 + "return y }", "y = 2;"],
    ],
    ids=lambda groups: groups[0][:24],
)
def test_lines_are_grouped_into_statements(groups):
    assert list(group_lines("\n".join(groups).split("\n"))) == groups


def test_a_closed_statement_does_not_wait_for_the_next_line():
    lines = iter(["x = 1;", "y = 2;"])
    assert next(group_lines(lines)) == "x = 1;"
    assert list(lines) == ["y = 2;"]
