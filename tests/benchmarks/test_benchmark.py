"""That the benchmark runs and judges rightly. No test here depends on how fast anything is."""

import itertools
import os
import signal
import subprocess
import sys

import pytest

from benchmarks import baselines, command, workloads
from benchmarks.measuring import BenchmarkError, Row, require_same
from benchmarks.peers import ELSEWHERE, HERE, Peers
from benchmarks.sections import SECTIONS
from tests.support.extras import require


@pytest.mark.parametrize("section", SECTIONS)
def test_each_section_runs_alone(section, capsys):
    assert command.main([section, "--quick"]) == 0
    _, _, heading, *rows = capsys.readouterr().out.splitlines()
    assert heading.startswith(f"{section}: ") and rows
    assert not any("MISSED" in row or " met " in row for row in rows)


@pytest.mark.parametrize(("figure", "status", "total"), [(3, 0, "2 of 2"), (3.1, 1, "1 of 2"), (1.9, 1, "1 of 2")])
def test_a_missed_target_is_shown_and_sets_the_status(figure, status, total, monkeypatch, capsys):
    rows = [Row("low", figure, at_most=3), Row("high", figure, at_least=2), Row("no target", figure)]
    monkeypatch.setitem(SECTIONS, "startup", lambda bench: iter(rows))
    assert command.main(["startup"]) == status
    report = capsys.readouterr().out
    assert report.count("MISSED") == status and f"{total} targets met" in report


def test_a_wrong_answer_is_never_timed():
    with pytest.raises(BenchmarkError, match="different answers"):
        require_same("dyck1", [True, False], [True, True])


@pytest.mark.parametrize("name", ["dyck1", "dyck_depth2"])
def test_the_hand_written_baselines_equal_the_programs(name):
    words = ["".join(word) for word in itertools.product("()", repeat=8)]
    for word, expected in zip(words, workloads.example(name).run_batch(words)):
        assert getattr(baselines, name)(word).tolist() == expected.tolist(), word


@pytest.mark.parametrize("name", ["dyck1", "dyck_depth2", "dyck2", "classic/dyck_k"])
def test_the_long_words_are_balanced(name):
    word = workloads.word_for(name, 1000)
    assert len(word) == 1000 and workloads.example(name).accepts(word)


def test_a_recorded_figure_says_so():
    recorded = Peers().tracr_interpreter("hist", "a" * 3000)
    assert recorded.run == pytest.approx(9 * 0.46) and ELSEWHERE in recorded.source


def test_an_installed_peer_is_run(tmp_path, monkeypatch):
    (tmp_path / "antlr4.py").touch()
    (tmp_path / "RASP_support").mkdir()
    (tmp_path / "RASP_support" / "REPL.py").write_text(
        "from unittest.mock import Mock\n"
        "def REPL():\n"
        "    print('a greeting')\n"
        "    repl = Mock()\n"
        "    repl.env.get_variable().call = lambda word: Mock(get_vals=lambda: list(word[::-1]))\n"
        "    return repl\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    answer = Peers(None, tmp_path, sys.executable).original_interpreter("reverse", "", "abc")
    assert (answer.source, answer.output) == (HERE, ["c", "b", "a"])


@pytest.mark.parametrize(
    ("option", "message"),
    [("--tracr", "is not a program"), ("--original", "not the original RASP")],
)
def test_a_wrong_path_to_a_peer_is_refused_before_any_work(option, message, tmp_path, capsys):
    assert command.main([option, str(tmp_path)]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and not printed.out


def test_the_plot(tmp_path):
    require("matplotlib")
    assert command.main(["peers", "--quick", "--plot", str(tmp_path / "times.png")]) == 0
    assert (tmp_path / "times.png").read_bytes().startswith(b"\x89PNG")


def test_a_terminal_shows_progress_and_ctrl_c_stops_cleanly():
    master, slave = os.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "benchmarks", "generation"],
        cwd=workloads.ROOT,
        stdout=subprocess.DEVNULL,
        stderr=slave,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(slave)
    try:
        shown = b""
        while b"% generating" not in shown:
            shown += os.read(master, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        while b"interrupted" not in shown:
            shown += os.read(master, 4096)
        assert b"Traceback" not in shown
    finally:
        process.kill()
        os.close(master)
