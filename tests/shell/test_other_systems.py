"""Other locales, and Windows as far as Python's own `ntpath` can stand for it."""

import ntpath
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import rasp
from rasp.shell.repl import transcript

ROOT = Path(rasp.__file__).parent.parent


def test_pipes_carry_utf8_under_another_encoding():
    def piped(*arguments, text=""):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        command = [sys.executable, "-m", "rasp", *arguments]
        return subprocess.run(command, input=text.encode(), capture_output=True, env=environment)

    Path("f.rasp").write_bytes(piped("ltl", 'F "α"', "--alphabet", "αé").stdout)
    assert rasp.load("f.rasp").alphabet == ("α", "é")
    done = piped("run", "f.rasp", "--inputs", "-", text="éα\nω\n")
    assert '("éα") = [' in done.stdout.decode() and 'token "ω"' in done.stderr.decode()


def test_a_pattern_that_starts_with_a_backslash_is_no_path_on_windows(cli, monkeypatch):
    is_folder = os.path.isdir
    with monkeypatch.context() as windows:
        windows.setattr(os.path, "dirname", ntpath.dirname)
        windows.setattr(os.path, "isdir", lambda path: path in ("\\", ".") or is_folder(path))
        assert "2 states" in cli("dfa", r"\d+", "--alphabet", "01").out


def test_a_saved_load_reaches_another_drive(monkeypatch):
    monkeypatch.setattr(transcript, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert transcript._path_from(r"C:\work", r"D:\lib\a.rasp") == "D:/lib/a.rasp"
    assert transcript._path_from(r"C:\work", r"C:\lib\a.rasp") == "../lib/a.rasp"


def test_a_checkout_needs_no_links_and_reads_its_own_library():
    for folder in ("rasp", "grammar", "stdlib"):
        assert not any(path.is_symlink() for path in (ROOT / folder).rglob("*"))
        shutil.copytree(ROOT / folder, folder)
    Path("stdlib/own.rasp").write_text("answer = 42;")
    done = subprocess.run([sys.executable, "-m", "rasp"], input=b'load "own"\nanswer + 1', capture_output=True)
    assert b"out =  43" in done.stdout
