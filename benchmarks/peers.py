"""Tracr and the original RASP: run side by side where a copy is installed, and otherwise taken from a record."""

from __future__ import annotations

import json
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measuring import BenchmarkError

HERE, ELSEWHERE = "run here", "measured elsewhere"
_DRIVERS = Path(__file__).resolve().parent / "drivers"


class Interpreted(NamedTuple):
    run: float
    source: str
    output: list[Any] | None = None


class Compiled(NamedTuple):
    max_len: int
    parameters: int
    compile: float
    run: float = 0.03  # a warm forward pass
    source: str = ELSEWHERE


# CPU seconds on a two-core machine. Tracr is at commit 9ce2b8c, with its default settings.
RECORDED_MODELS = {
    "length": Compiled(64, 50_107, 3.6),
    "hist": Compiled(64, 50_107, 3.6),
    "reverse": Compiled(64, 14_158_760, 41),
    "sort": Compiled(64, 2_717_964, 3.8),
    "frac_prevs": Compiled(64, 45_390, 3.5),
    "detect_pattern": Compiled(64, 147_234, 3.7),
    "shuffle_dyck": Compiled(32, 17_891_192, 37),
}
_RECORDED_LENGTH = 1000
_RECORDED_TRACR = {"hist": 0.46, "reverse": 0.52}
_RECORDED_ORIGINAL = {"hist": 8.9, "reverse": 6.1}


@dataclass
class Peers:
    tracr_python: str | None = None
    original_folder: Path | None = None
    original_python: str = "python3"
    _answers: dict[str, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.tracr_python:
            _require_module(self.tracr_python, "tracr")
        if self.original_folder:
            if not (self.original_folder / "RASP_support").is_dir():
                raise BenchmarkError(f"{self.original_folder} has no RASP_support, so it is not the original RASP")
            _require_module(self.original_python, "antlr4")

    def tracr_interpreter(self, name: str, word: str) -> Interpreted:
        if self.tracr_python is None:
            return _scaled(_RECORDED_TRACR[name], len(word))
        return Interpreted(source=HERE, **self._ask(self.tracr_python, "tracr_times.py", name=name, word=list(word)))

    def original_interpreter(self, name: str, source: str, word: str) -> Interpreted:
        """`source` is a classic program whose result is `name`."""
        if self.original_folder is None:
            return _scaled(_RECORDED_ORIGINAL[name], len(word))
        request = {"folder": str(self.original_folder), "source": source, "name": name, "word": word}
        return Interpreted(source=HERE, **self._ask(self.original_python, "original_times.py", **request))

    def tracr_model(self, name: str, word: Sequence[Any], alphabet: Sequence[Any]) -> Compiled:
        """Compiled for the length of the word, and run on it."""
        if self.tracr_python is None:
            return RECORDED_MODELS[name]
        answer = self._ask(self.tracr_python, "tracr_times.py", name=name, word=word, alphabet=alphabet)
        return Compiled(len(word), source=HERE, **answer)

    def _ask(self, python: str, driver: str, **request: Any) -> Any:
        text = json.dumps(request)
        if text not in self._answers:
            self._answers[text] = json.loads(_output(python, [str(_DRIVERS / driver)], text).splitlines()[-1])
        return self._answers[text]


def _scaled(recorded: float, length: int) -> Interpreted:
    """Both interpreters fill a table of all pairs of positions."""
    return Interpreted(recorded * (length / _RECORDED_LENGTH) ** 2, f"{ELSEWHERE} at 1,000 tokens, scaled by n^2")


def _require_module(python: str, module: str) -> None:
    if shutil.which(python) is None:
        raise BenchmarkError(f"{python} is not a program; give the path of a Python that has `{module}`")
    _output(python, ["-c", f"import {module}"])


def _output(python: str, arguments: list[str], given: str = "") -> str:
    done = subprocess.run([python, *arguments], input=given, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().splitlines()[-1:] or [f"exit status {done.returncode}"]
        raise BenchmarkError(f"{python} failed: {cause[0]}")
    return done.stdout
