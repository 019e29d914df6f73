"""The core that the language server and the playground share. In these texts, `‸` is the cursor."""

import random
import warnings
from pathlib import Path

import pytest

import rasp
from rasp.editor import DISK, Analysis, Buffers
from rasp.syntax.recovery import MAX_ERRORS

ROOT = Path(__file__).parents[2]
SHIPPED = [*sorted((ROOT / "stdlib").glob("*.rasp")), *sorted((ROOT / "examples").glob("*.rasp"))]
FILES = Buffers(
    {
        "example.rasp": 'set example "zz"',
        "lib.rasp": "\ndef twice(x) { return x + x; }\n_own = 1",
        "bad.rasp": "x = (",
        "ups.cr": 'u = "u"',
    }
)


def at(text, path="program.rasp"):
    before, _, after = text.partition("‸")
    return Analysis(before + after, path, FILES), before.count("\n"), len(before.rpartition("\n")[2])


def ask(member, text, path="program.rasp"):
    analysis, *position = at(text, path)
    return getattr(analysis, member)(*position)


def labels(text, path="program.rasp"):
    return {offer.label for offer in ask("completions", text, path)}


def faults(text):
    return [(found.severity, found.range.start.line) for found in at(text)[0].diagnostics]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a = (1 + ]\nb = nope\nc(i) := count [j <= i];\nd = 1 / 0", [0, 1, 2, 3]),
        ("a = 1 +\nb = 2\nc(i) :=\n\n# next\nd(i) := b + c(i)\ne = (b\nf = 3", [0, 2, 6]),
        ("a = nope\nb = a + 1\nc(i) := b(i)\n@output c", [0]),
        ("def f(x) {\n  y = x + * 2\n  return y\n}\nz = f(1)\nw = nope", [1, 5]),
        ('load "missing"\nx = from_there', [0]),
        ('load "bad"\ny = x', [0]),
        ('@alphabet "a"\nx(i) := Q_b(i)\ny(i) := Q_c(i)', [1, 2]),
        ("@dialect crasp\nx(i) := count [j > i] Q_a(j)\ny(i) := rightmost [j < i] Q_a(j) : False", [1, 2]),
        ("@dialect nope\n@outptu x\nx = tokens", [0, 1]),
        ("def f(n) { return f(n + 1); }\nx = f(0)\ny = nope", [0, 2]),
    ],
)
def test_each_mistake_gives_one_error(text, lines):
    assert faults(text) == [("error", line) for line in lines]


def test_an_unknown_name_that_is_never_reached_is_a_warning():
    assert faults("def f(x) { return nope; }\ny = tokens") == [("warning", 0)]


def test_errors_are_capped():
    assert len(faults("x = = 1\n" * 3 * MAX_ERRORS)) == MAX_ERRORS


def test_without_a_storage_no_file_is_read():
    text = f'load "{(ROOT / "examples/dyck1.rasp").as_posix()}"'
    assert "there is no file" in Analysis(text).errors[0].message
    assert Analysis(text, storage=DISK).errors == []


@pytest.mark.parametrize("name", ["a\0b", "a\ud800b"], ids=["nul", "surrogate"])
def test_a_name_that_no_file_can_have_is_not_found(name):
    assert "there is no file" in Analysis(f'load "{name}"', storage=Buffers({}, DISK)).errors[0].message


def test_shipped_programs_have_no_diagnostics():
    found = {path.name: Analysis(path.read_text("utf-8"), str(path), DISK).diagnostics for path in SHIPPED}
    assert found == dict.fromkeys(found, [])


def test_on_damaged_programs_it_agrees_with_the_command_line_and_always_answers():
    chance = random.Random(0)
    texts = [text for path in SHIPPED if len(text := path.read_text("utf-8")) < 2000]
    for _ in range(150):
        text = chance.choice(texts)
        cut = chance.randrange(len(text))
        text = text[:cut] + chance.choice(["", *'(){}[]"#@=,\n😀', "def ", ":="]) + text[cut + chance.randrange(12) :]
        analysis = Analysis(text)
        try:
            with warnings.catch_warnings(action="ignore"):
                rasp.parse(text)
        except rasp.RaspError as error:
            # A statement that is cut short is blamed itself, where the parser stops only in the next.
            assert any(found.message == error.message or found.line < error.line for found in analysis.errors), text
        else:
            assert analysis.built is not None, text
        line, character = text.count("\n", 0, cut), cut - text.rfind("\n", 0, cut) - 1
        analysis.hover(line, character), analysis.definition(line, character), analysis.completions(line, character)


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 13), ("utf-16", 10), ("utf-32", 9)])
def test_columns_count_code_units(encoding, column):
    analysis = Analysis('é = "😀"; y = z', encoding=encoding)
    assert analysis.diagnostics[0].range.start.character == column + 4
    assert analysis.hover(0, column).range.start.character == column
    assert analysis.hover(0, column - 1) is None


def test_a_hover_gives_type_depth_values_and_comment():
    hover = ask("hover", 'set example "abaa"\n# How many so far.\nn(i) := count [j <= i] Q_a(j)\nm = n‸ + 1')
    assert (hover.title, hover.facts) == ("n: sequence of integers", "depth 1; crasp; causal")
    assert (hover.values, hover.comment) == ("tokens  a  b  a  a\nn       1  1  2  3", "How many so far.")


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ('set example "ab"\nx = indices\ny = ‸x\nx = indices + 5', "x       0  1"),
        ('set example "ab"\nx = indices\nx = indices + 5\ny = ‸x', "x       5  6"),
        ('set example "ab"\nbad = (\nx‸ = indices', "x       0  1"),
        ('set example "ab"\nx = indices\ny = x‸ + (', "x       0  1"),
        ('set example "ab"\n‸s = select(indices, indices, <)', "b  1  ."),
        ('set example "ab"\n‸x = 1 / indices', "x       ?  1.0"),
        ('set example "ab"\nfor k in range(3) { ‸x = indices * k }', "x       0  2"),
        ('set example "ab"\ny(i) := ‸Q_b(i)', "Q_b     F  T"),
        ('@alphabet "a"\nset example "z"\n‸x = tokens', "is not in the alphabet"),
        ('set example "a" * 100\n‸x = tokens', "the first 24 of 100 positions"),
        ('set example "ab"\nx = indices\ndef f() { return ‸x; }\nx = indices * 2\ny = f()', "x       0  2"),
        ('set example "ab"\nx = indices\nfor k in range(3) { x = ‸x + 1 }', "x       2  3"),
        ('set example "ab"\nx = indices\nfor k in [] { x = x + 1 }\ny = ‸x', "x       0  1"),
        ('set example "ab"\ndef f(a) { return ‸a; }\ny = f(indices + 7)', "a       7  8"),
        ('set example "ab"\n@output ‸x\nx = indices\nx = length', "x       2  2"),
        ('set example "ab"\nset selector example "xyz"\n‸s = select(indices, indices, <)', "z  1  1  ."),
        ('set example "ab"\nload "example"\n‸x = indices', "tokens  a  b"),
        ("@max_len 2\n‸x = indices", "x       0  1"),
        ("n = 1\nfor k in range(3) { n = n + 1 }\ny = ‸n", "4"),
        ("‸xs = range(1000)", "11, ... 1,000 in all]"),
    ],
)
def test_a_hover_shows_the_values_that_the_name_has_there(text, part):
    assert part in ask("hover", text).values


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("x = 1\nx = 2\ny = ‸x\nx = 3", ("program.rasp", 1, 0)),
        ("x = 1\nx = ‸x + 1", ("program.rasp", 0, 0)),
        ("x = 1\ndef f(x) { return ‸x; }", ("program.rasp", 1, 6)),
        ("def f() { return ‸g(); }\ndef g() { return 1; }", ("program.rasp", 1, 4)),
        ("N = 1\ndef f() { return ‸N; }\nN = 2\ny = f()", ("program.rasp", 2, 0)),
        ("x = 1\nfor k in [] { x = 2 }\ny = ‸x", ("program.rasp", 0, 0)),
        ("k = 1\nxs = [‸k for k in [1]]", ("program.rasp", 1, 12)),
        ('load "lib"\ny = ‸twice(1)', ("lib.rasp", 1, 4)),
        ('load "l‸ib"', ("lib.rasp", 0, 0)),
        ('load "ups.cr"\ny = ‸u', ("ups.cr", 0, 0)),
        ('load "temp‸oral"', ("<stdlib>/temporal.rasp", 0, 0)),
        ('load "lib"\ny = ‸_own', None),
        ("y = ‸select", None),
    ],
)
def test_definitions(text, place):
    found = ask("definition", text)
    assert (found and (found.path, found.range.start.line, found.range.start.character)) == place


@pytest.mark.parametrize(
    ("text", "offered", "withheld"),
    [
        ("early = 1\ny = ‸\nlate = 2", {"early", "select", "length", "rightmost"}, {"late", "_require"}),
        ('@alphabet "a", "("\ny(i) := Q‸', {"Q_a"}, {"Q_("}),
        ("def f(first) {\n  inner = 1\n  return ‸", {"first", "inner"}, set()),
        ('load "lib"\ny = tw‸', {"twice"}, {"_own"}),
        ('load "‸', {"lib", "ups.cr", "temporal"}, {"tokens", "classic"}),
        ("@‸", {"alphabet", "max_len"}, {"tokens"}),
        ("@dialect brasp, ‸", {"periodic"}, {"local"}),
        ("@output ‸\nn = 1\ny = tokens", {"y"}, {"n", "select"}),
    ],
)
def test_completions(text, offered, withheld):
    found = labels(text)
    assert offered <= found and not withheld & found


def test_a_cr_file_is_offered_only_its_own_notation():
    text = '#import pred\nups = # "u"\nok = # "d" < ‸\nlater = true'
    assert labels(text, "x.cr") == {"ups", "pred", "pred4", "pos_even", "true", "false", "if", "else", "min", "max"}
    assert labels('x = "a" // ‸', "x.cr") == labels('x = "a‸', "x.cr") == set()


@pytest.mark.parametrize("text", ["x = 1  # to‸", 'x = "to‸', 'x = "to‸"'])
def test_nothing_is_offered_in_a_comment_or_a_string(text):
    assert labels(text) == set()
