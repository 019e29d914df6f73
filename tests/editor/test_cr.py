"""`.cr` files and `rasp convert`, against the meaning of the notation written out in plain Python."""

import io
import itertools
import operator
import random
from pathlib import Path

import pytest

import rasp
from rasp.editor import Analysis
from rasp.shell.cli import main

UPS = """// more ups than downs, and no two downs in a row
#import pred
twice = "d" && (#[pred] "d") >= 1  // here
result = (# "u" > # "d") && (# twice == 0)
"""
COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">": operator.gt}
NAMES = ["x", "i", "j", "tokens", "count", "length", "and", "def", "out", "Q_a", "True", "_p", "my_i", "on", "exit"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ups.cr").write_text(UPS)


def load(text):
    Path("test.cr").write_bytes(text.encode())
    return rasp.load("test.cr")


def converted(*options):
    assert main(["convert", "test.cr", "-o", "test.rasp", *options]) == 0
    return rasp.load("test.rasp")


def ups(word):
    return word.count("u") > word.count("d") and ("d", "d") not in itertools.pairwise(word)


class Writer:
    """Random expressions, each as its text and a function of a word and a position."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.known = {}

    def named(self, kind):
        return [(name, meaning) for name, (its, meaning) in self.known.items() if its == kind]

    def test(self, depth):
        if depth == 0:
            token = self.random.choice(["a", "b", "long", "//"])
            leaves = [("pos_even", lambda w, i: i % 2 == 0), ("true", lambda w, i: True), *self.named("test")]
            return self.random.choice([(f'"{token}"', lambda w, i: w[i] == token)] * 4 + leaves)
        (p, f), (q, g) = self.test(depth - 1), self.test(depth - 1)
        (x, m), (y, n) = self.number(depth - 1), self.number(depth - 1)
        sign = self.random.choice(list(COMPARISONS))
        choices = [
            (f"({p} || !{q} && {p})", lambda w, i: f(w, i) or (not g(w, i) and f(w, i))),
            (f"({p} && {q})", lambda w, i: f(w, i) and g(w, i)),
            *[(f"({x} {sign} {y})", lambda w, i: COMPARISONS[sign](m(w, i), n(w, i)))] * 2,
        ]
        return self.random.choice(choices)

    def number(self, depth):
        p, f = self.test(max(0, depth - 1))
        choices = [
            *[(f"# {p}", lambda w, i: sum(f(w, j) for j in range(i + 1)))] * 2,
            (f"#[pred] {p}", lambda w, i: int(i >= 1 and f(w, i - 1))),
            (f"#[pred4] !{p}", lambda w, i: int(i >= 4 and not f(w, i - 4))),
            ("2", lambda w, i: 2),
            *self.named("number"),
        ]
        if depth:
            (x, m), (y, n) = self.number(depth - 1), self.number(depth - 1)
            choices += [
                (f"({x} - {y} + 3 * {x})", lambda w, i: 4 * m(w, i) - n(w, i)),
                (f"min({x}, max({y}, 1))", lambda w, i: min(m(w, i), max(n(w, i), 1))),
                (f"({x} if {p} else {y} + 1)", lambda w, i: m(w, i) if f(w, i) else n(w, i) + 1),
            ] * 2
        return self.random.choice(choices)

    def program(self):
        lines = ["#import pred", "#import pred4", "#import pos_even"]
        for _ in range(4):
            name, kind = self.random.choice(NAMES), self.random.choice(["test", "number"])
            text, meaning = getattr(self, kind)(2)
            lines.append(f"{name} = {text}")
            self.known[name] = kind, meaning
        return "\n".join(lines), meaning


def test_random_programs_and_their_conversions_mean_what_they_say():
    for seed in range(60):
        writer = Writer(seed)
        text, meaning = writer.program()
        words = [writer.random.choices(["a", "b", "long", "//", "other"], k=length) for length in (1, 3, 7, 7)]
        for program in (load(text), converted()):
            for word in words:
                assert program.run(" ".join(word)).tolist() == [meaning(word, i) for i in range(len(word))], text


def test_the_program_a_file_that_loads_it_and_its_model_agree_with_python():
    loader = rasp.parse('@alphabet "u", "d", "x"\nload "ups.cr"\ny(i) := result(i)')
    for runner in (rasp.load("ups.cr"), loader, rasp.load("ups.cr").compile(alphabet="udx")):
        for word in itertools.product("udx", repeat=4):
            assert runner.accepts(" ".join(word)) == ups(word)


def test_a_byte_order_mark_line_ends_and_stray_spaces_change_nothing():
    untidy = "\ufeff" + UPS.replace("\n", " \t\r\n\r\n  ")
    assert load(untidy).run("u u d d").tolist() == [True, True, True, False]


@pytest.mark.parametrize(("word", "length"), [("u  d u", 3), ("udu", 3), ("up", 1), ("up down", 2), (["u d"], 1)])
def test_words_are_cut_at_spaces(word, length):
    assert len(rasp.load("ups.cr").run(word)) == length


@pytest.mark.parametrize(
    "command",
    [
        "run ups.cr uud",
        "check ups.cr",
        "draw ups.cr uud -o page.html",
        "compile ups.cr --alphabet ud -o ups.safetensors",
        "circuit ups.cr --alphabet ud --length 3",
    ],
)
def test_commands_take_it(command):
    assert main(command.split()) == 0


def test_the_repl_cuts_words_at_spaces_too(monkeypatch, capsys):
    monkeypatch.setenv("XDG_STATE_HOME", "state")
    monkeypatch.setattr("sys.stdin", io.StringIO('set example "up d d"\ntwice\n:compile twice\n'))
    assert main(["repl", "ups.cr"]) == 0
    shown = capsys.readouterr().out
    assert "= [F, F, T]" in shown and "they agree" in shown


def test_convert_keeps_names_and_comments(capsys):
    assert main(["convert", "ups.cr", "--alphabet", "ud"]) == 0
    assert capsys.readouterr().out.split("\n") == [
        "# more ups than downs, and no two downs in a row",
        "@dialect crasp, local",
        '@alphabet "u", "d"',
        "@output result",
        "",
        "# here",
        "twice(i) := Q_d(i) and count [j == i - 1] Q_d(j) >= 1",
        "result(i) := count [j <= i] Q_u(j) > count [j <= i] Q_d(j) and count [j <= i] twice(j) == 0",
        "",
    ]


def test_the_editor_finds_no_fault_in_a_conversion():
    assert main(["convert", "ups.cr", "-o", "ups.rasp"]) == 0
    assert Analysis(Path("ups.rasp").read_text()).diagnostics == []


def test_convert_loses_no_comment():
    comments = "title", "more", "import", "first", "second", "beside", "end"
    text = '// {}\n// {}\n\n// {}\n#import pred\n// {}\nx = "a"\n// {}\nx = !x // {}\n// {}\n'.format(*comments)
    assert all(comment in load(text).source for comment in comments)


@pytest.mark.parametrize("text", ['x = "a"\nx = "b"', 'x = "a" && false\ny = x || "b"'])
def test_a_conversion_cuts_words_by_tokens_that_nothing_reads(text):
    for program in (load(text), converted(), rasp.parse(load(text).source)):
        assert program.run("ab").tolist() == [False, True]


def test_its_text_under_another_name_is_recognised():
    with pytest.raises(rasp.RaspError, match="notation of .cr files"):
        rasp.parse(UPS)
    assert [error.message for error in Analysis(UPS).errors] == ["this is a program in the notation of .cr files"]
    assert ".cr" not in Analysis('x = "a" && true').errors[0].message


def test_a_drawing_colours_it_as_it_is_written():
    from rasp.pictures import page

    program = rasp.load("ups.cr")
    for html in (page(program, "ud"), page(program.compile(alphabet="ud"), "ud"), program._repr_html_()):
        assert '">// here</span>' in html and '">#import</span>' in html


def test_the_repl_says_what_it_cannot_do_with_it(monkeypatch, capsys):
    monkeypatch.setenv("XDG_STATE_HOME", "state")
    monkeypatch.setattr("sys.stdin", io.StringIO(':save new.cr\ntwice = tokens == "u"\n:rebuild\n'))
    main(["repl", "ups.cr"])
    said = "".join(capsys.readouterr())
    assert "end the name of a program with .rasp" in said and "rasp convert ups.cr" in said


@pytest.mark.parametrize(
    "arguments",
    [
        *("convert ups.cr -o ups.cr", "convert ups.cr -o other.cr", "convert a* --to rasp", "convert missing.cr"),
        *("synthesize a* -o other.cr", "ltl a -o ups.cr"),
    ],
)
def test_a_refusal_writes_nothing(arguments):
    assert main(arguments.split()) == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"ups.cr": UPS}


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ('y = #[pred] "a"', 7, "`pred` is not imported"),
        ("#import primes", 9, "there is no predicate `primes`"),
        ("y = x and x", 7, "unexpected `and`"),
        ("y = (x", 6, "the line ends too soon"),
        ("y = z", 5, "`z` is not defined"),
        ("y = min(# x)", 5, "`min` takes two or more numbers"),
        ("y = x && x if x else x", 10, "it is unclear how far this choice of Booleans reaches"),
        ("y = # (# x)", 7, "a count or other number is not a Boolean"),
    ],
)
def test_errors_point_into_the_file(line, column, message):
    with pytest.raises(rasp.RaspError) as caught:
        load(f'x = "a"\n{line}')
    assert (caught.value.line, caught.value.column, caught.value.message) == (2, column, message)


def test_the_editor_goes_on_after_a_bad_line():
    analysis = Analysis('x = "a" +\ny = x && z\nn = # "a"', "test.cr")
    assert [error.line for error in analysis.errors] == [1, 2]
    assert analysis.hover(2, 0, "a b a").values == "tokens  a  b  a\nn       1  1  2"


def test_a_name_that_is_read_leads_to_its_line():
    analysis = Analysis('ups = # "u"\nok = ups > # "d"', "test.cr")
    assert [analysis.definition(1, column).range.start.line for column in (5, 6, 8)] == [0, 0, 0]
    assert analysis.hover(1, 11) is None


def test_a_hover_takes_no_import_for_a_comment():
    assert Analysis('#import pred\n// the ups\nups = # "u"', "test.cr").hover(2, 0).comment == "the ups"
