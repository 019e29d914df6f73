import io
import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from rasp.shell.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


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


@pytest.fixture
def repl(cli, monkeypatch):
    """What the REPL prints for these piped lines, after its greeting."""

    def run(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        result = cli()
        assert (result.status, result.err) == (0, "")
        return result.out.removeprefix("running example is: hello\n")

    return run
