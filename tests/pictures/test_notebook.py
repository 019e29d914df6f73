from html.parser import HTMLParser

import pytest

import rasp
from tests.pictures.samples import MARKUP, example, markup_program
from tests.support.extras import require


class Shown(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(value._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_displays_keep_text_as_text():
    program = markup_program()
    source, trace, model = Shown(program), Shown(program.trace(MARKUP[1:])), Shown(program.compile())
    assert "".join(source.texts) == program._built.source.text.strip() + "last_one: brasp, depth 1, causal"
    assert set(MARKUP[1:]) <= set(trace.texts)
    assert {"head 0", "last_one"} <= set(model.texts)
    assert not {"script", "img"} & (source.tags | trace.tags | model.tags)


def test_a_long_trace_shows_its_ends():
    texts = Shown(example("dyck1").trace("(" * 100_000)).texts
    assert len(texts) < 300 and {"0", "99999", "100000", "…"} <= set(texts)


def test_a_program_of_functions_alone_displays():
    assert "no sequence" in Shown(rasp.parse("def same(x) { return x }")).texts


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    kind = require("IPython.core.interactiveshell").InteractiveShell
    shell = kind.instance(config=require("traitlets.config").Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell("%load_ext rasp").raise_error()
    yield shell
    shell.restore_sys_module_state()
    kind.clear_instance()


def test_a_cell_defines_a_program_and_a_mistake_keeps_it(shell, capsys):
    shown = shell.run_cell('%%rasp some_a\nseen(i) := exists [j <= i] (tokens(j) == "a")').result
    assert "text/html" in shell.display_formatter.format(shown)[0]
    assert shell.user_ns["some_a"].accepts("bab") and not shell.user_ns["some_a"].accepts("bb")
    assert shell.run_cell("%%rasp\nsame = tokens").result is shell.user_ns["program"]

    assert not shell.run_cell("%%rasp some_a\nseen(i) := tokns(i)").success
    assert not shell.run_cell("%%rasp two names\nsame = tokens").success
    printed = "".join(capsys.readouterr())
    assert "did you mean `tokens`" in printed and "not a Python name" in printed and "Traceback" not in printed
    assert shell.user_ns["some_a"] is shown


def test_close_numbers_read_differently():
    assert {"1234567.5", "1234568.5"} <= set(Shown(rasp.parse("x(i) := 1234567.5 + i").trace("ab")).texts)
