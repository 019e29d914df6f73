"""What only a real process shows: the terminal, signals and pipes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

if sys.platform == "win32":
    pytest.skip("needs a pseudo-terminal", allow_module_level=True)

from rasp.shell.cli.commands import COMMANDS
from tests.shell.terminal import PATIENCE, RASP, Terminal

CTRL_C, CTRL_D, UP, ALT_ENTER = "\x03", "\x04", "\x1b[A", "\x1b\r"
ENDLESS = '@alphabet "a"\nstep(i) := tokens(i)\n@next step\n'


def test_definitions_are_highlighted_and_shown_in_tables_and_grids():
    with Terminal() as terminal:
        terminal.expect(">>")
        terminal.enter('seen(i) := count [j < i] (tokens(j) == "l")', "  tokens  h e l l o\n  seen    0 0 0 1 2\n")
        assert "\x1b[0;35mcount" in terminal.raw
        terminal.enter("y(i) := rightmost [j < i] seen(j) : 0", "  o  · · · ■ ·\n")
        terminal.enter("select(tokens, tokens, ==)", "     h e l l o\n  h  ■ · · · ·\n")
        terminal.enter('set example "ab" * 500', "500")
        terminal.enter("select(tokens, tokens, ==)", "the first 40 of 1,000 positions")
        terminal.enter("indices", "800 more positions")
        terminal.send("full seq display off\r")
        terminal.enter("length", "Example: length(")
        assert "m[1000]*1000" in terminal.raw
        terminal.send(CTRL_D)
        assert terminal.status() == 0


def test_editing_completion_and_history():
    with Terminal() as terminal:
        terminal.expect(">>")
        terminal.send("def double(a) {\r")
        terminal.expect("..")
        terminal.enter("return 2 * a\r}", "function: double(a)")
        terminal.enter(f"joined = 20{ALT_ENTER}+ 1", "joined =  21")
        terminal.enter("\x1b[200~p = 1\r:names\rq = [\r2]\x1b[201~", "list: q = [2]")
        for typed, completed, answer in [
            ("joi", "ned", "joined =  21"),
            (":nam", "es", "function(a)"),
            ('load "dy', 'ck1.rasp"', "loaded dyck1.rasp: depth, dyck"),
        ]:
            terminal.send(f"{typed}\t")
            terminal.expect(completed)
            terminal.enter("", answer)
        terminal.send("exit\r")
        assert terminal.status() == 0
    with Terminal() as terminal:
        terminal.expect(">>")
        terminal.send(UP)
        terminal.expect("exit")
        terminal.enter(UP, "loaded dyck1.rasp")


@pytest.mark.parametrize("term", ["xterm", "dumb"])
def test_ctrl_c_keeps_the_definitions(term):
    Path("endless.rasp").write_text(ENDLESS)
    with Terminal("repl", "endless.rasp", term=term) as terminal:
        terminal.expect(">>")
        terminal.enter("kept = 6 * 7", "kept =  42")
        terminal.send("kept = (1 +\r")
        terminal.expect("..")
        terminal.send(CTRL_C)
        terminal.expect(">>")
        terminal.send(":generate --steps 10^9\r")
        terminal.expect("a a a a a a a a")
        terminal.send(CTRL_C)
        terminal.expect("interrupted")
        terminal.expect(">>")
        terminal.enter("kept + 1", "out =  43")
        assert "Traceback" not in terminal.raw


def test_long_work_shows_a_bar_and_stops_cleanly():
    Path("endless.rasp").write_text(ENDLESS)
    Path("words.txt").write_text("(())\n" * 5_000_000)
    for arguments, sign in [
        ("run dyck1.rasp --inputs words.txt", " words, "),
        ("generate endless.rasp a --steps 1e9", "of at most 1,000,000,000"),
    ]:
        with Terminal(*arguments.split(), stdout=subprocess.DEVNULL) as terminal:
            terminal.expect("% ")
            terminal.expect(sign)
            terminal.send(CTRL_C)
            assert terminal.status() == 130
            assert re.search(r"\r {30,}\r[\r ]*interrupted\r\n$", terminal.raw)


def test_each_line_of_a_pipe_is_answered_before_the_next_is_sent():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = [*RASP, "run", "dyck1.rasp", "--verdict", "--inputs", "-"]
    with subprocess.Popen(command, bufsize=0, env=environment, **pipes) as process:
        for word, verdict in [(b"()\n", b"accept\n"), (b"((\r\n", b"reject\n")]:
            process.stdin.write(word)
            assert process.stdout.readline() == verdict
        process.stdout.close()
        process.stdin.write(b"()\n")
        assert process.wait(PATIENCE) == 141
        assert process.stderr.read() == b""


def test_piped_input_as_windows_saves_it_has_no_colour():
    text = 'set example "hé"\r\nx = indices;\r\n'
    done = subprocess.run(RASP, input=text.encode("utf-8-sig"), capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0 and b"\x1b" not in done.stdout and b"= [0, 1] (ints)\n" in done.stdout
    done = subprocess.run(RASP, input=text.encode("utf-16"), capture_output=True, timeout=PATIENCE)
    assert done.returncode == 2 and b"not UTF-8" in done.stderr


def test_piped_input_keeps_the_classic_lines_on_a_terminal():
    Path("typed.rasp").write_text("x = indices;")
    with open("typed.rasp") as file, Terminal(stdin=file) as terminal:
        assert terminal.status() == 0
        assert 'Example: x("hello") = [0, 1, 2, 3, 4] (ints)' in terminal.raw and "m[" not in terminal.raw


def test_run_imports_only_what_it_needs():
    code = "import sys; from rasp.shell.cli import main; main(['run', 'dyck1.rasp', '()']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "rasp.interpreter" in modules
    assert not {"prompt_toolkit", "pygments", "safetensors", "tqdm", "rasp.compiler", "rasp.proofs"} & set(modules)


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from rasp.shell.cli import main; from rasp.shell.cli.commands import COMMANDS;"
        "print([main([name, '--help']) for name in COMMANDS], {'numpy', 'lark', 'prompt_toolkit'} & set(sys.modules))"
    )
    last = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.splitlines()[-1]
    assert last == f"{[0] * len(COMMANDS)} set()"
