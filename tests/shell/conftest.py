import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from rasp.shell.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
# All that a piped REPL says on standard error.
REMARK = re.compile(r".*: (accept|reject)|.* declares a token.*|this is about .*|.* is taken for a comment: .*")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A scratch working directory with three programs in it."""
    for path in ("dyck1.rasp", "decoders/parity.rasp", "languages/tomita2.rasp"):
        shutil.copy(EXAMPLES / path, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    return tmp_path


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        result = Result(status, *capsys.readouterr())
        assert "Traceback" not in result.err, result.err
        return result

    return run


def saves(name, text):
    """Among the lines of `repl`: at that moment an editor saves this program."""
    return lambda: Path(f"{name}.rasp").write_text(text)


class Typist(list):
    def isatty(self):
        return False

    def __iter__(self):
        for line in super().__iter__():
            if callable(line):
                line()
            else:
                yield from f"{line}\n".splitlines(keepends=True)


@pytest.fixture
def repl(cli, monkeypatch):
    """What the REPL prints for these piped lines, after its greeting."""

    def run(*lines):
        monkeypatch.setattr("sys.stdin", Typist(lines))
        result = cli()
        assert result.status == 0 and all(REMARK.fullmatch(line) for line in result.err.splitlines()), result.err
        return result.out.removeprefix("running example is: hello\n")

    return run
