"""What the REPL relies on."""

import gc

import pytest

import rasp
from rasp.builder import Session, limits
from rasp.builder.events import Bound, Drawn, Shown
from rasp.builder.values import Application
from rasp.syntax import text_source
from tests.builder.programs import events


def fail(session, text):
    heard = []
    with pytest.raises(rasp.RaspError):
        session.run(text_source(text), heard.append)
    return [event.name for event in heard if isinstance(event, Bound)]


def test_only_the_top_level_is_reported():
    heard = events('a, b = 1, 2; a; a + b; for k in [1] { c = k; k; } tokens("x"); draw(indices, [1, 2]);')
    assert [(type(event), event.name) for event in heard] == [
        *[(Bound, "a"), (Bound, "b"), (Shown, "a"), (Shown, "out"), (Shown, "out"), (Drawn, "indices")]
    ]
    assert isinstance(heard[-2].value, Application)
    assert heard[-1].word == (1, 2)


@pytest.mark.parametrize(
    "text", ["for k in [1, 0] { a = 1 / k; }", "a(i) := i and True", "a(i) := i and True\nb = 1", "@alphabet []"]
)
def test_a_failed_statement_leaves_nothing_and_reports_nothing(text):
    session = Session()
    events("a = 5", session)
    assert fail(session, text) == []
    assert session.names == {"a": 5}
    assert session.built().alphabet is None


def test_statements_before_an_error_stay():
    session = Session()
    assert fail(session, "a = 1; b = missing; c = 3;") == ["a"]
    assert session.names == {"a": 1}


def test_names_to_the_left_of_a_refused_one_stay_bound():
    session = Session()
    assert fail(session, "a, indices, b = 1, 2, 3;") == ["a"]
    assert session.names == {"a": 1}


@pytest.mark.filterwarnings("error")
def test_the_session_goes_on_after_a_load_that_runs_away(tmp_path):
    (tmp_path / "lib.rasp").write_text(f"for a in range(9) {{ for b in range({limits.MAX_STEPS}) {{ }} }}")
    session = Session()
    events('@alphabet ["a"] + ["b"]', session)
    fail(session, f'load "{tmp_path / "lib"}"')
    gc.collect()
    assert session.built().alphabet == ("a", "b")
    assert [event.name for event in events("x = 1", session)] == ["x"]


def test_evaluate_binds_nothing():
    session = Session()
    events("k = 2", session)
    assert session.evaluate(text_source("k * n"), {"n": 4}) == 8
    assert session.names == {"k": 2}
