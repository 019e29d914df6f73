"""Time against length on logarithmic axes, where a linear cost has slope 1 and a quadratic one slope 2."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.measuring import Bench
from benchmarks.peers import HERE
from benchmarks.sections.interpreter import COMPARED
from benchmarks.sections.weights import compiled, textbook
from benchmarks.workloads import example, word_for
from tests.support import plain_forward

NAMES = ("dyck1", "dyck_depth2", "recall", "histogram", "reverse")
LENGTHS = (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000)
_QUADRATIC_LENGTHS = LENGTHS[:4]
_OTHERS = {"color": "dimgrey", "marker": "s", "markersize": 4}


def draw(bench: Bench, path: Path) -> None:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    lengths = [bench.size(length) for length in LENGTHS]
    for name in NAMES:
        for axes, runner in ((left, example(name)), (right, compiled(name, "hard", lengths[-1]))):
            axes.loglog(lengths, _times(bench, name, runner.run, lengths), marker="o", markersize=3, label=name)

    lengths = [bench.size(length) for length in _QUADRATIC_LENGTHS]
    plain = partial(plain_forward.run, textbook(compiled("histogram", "hard", lengths[-1])))
    right.loglog(lengths, _times(bench, "histogram", plain, lengths), "--", label="histogram, textbook pass", **_OTHERS)
    bench.doing("the other interpreters, for the plot")
    for peer, style, measure in (
        ("Tracr", "--", partial(bench.peers.tracr_interpreter, "hist")),
        ("original RASP", ":", partial(bench.peers.original_interpreter, "hist", COMPARED["hist"][0])),
    ):
        results = [measure(word_for("histogram", length)) for length in lengths]
        label = f"histogram, {peer}" + ("" if results[0].source == HERE else "\n(scaled from a record)")
        left.loglog(lengths, [result.run for result in results], style, label=label, **_OTHERS)

    for axes, title in ((left, "Interpreter"), (right, "Weights, hard attention")):
        axes.set(title=title, xlabel="tokens")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    left.set_ylabel("CPU seconds")
    figure.savefig(path, dpi=110)


def _times(bench: Bench, name: str, run: Callable[[str], Any], lengths: list[int]) -> list[float]:
    bench.doing(f"{name}, for the plot")
    return [bench.best(partial(run, word_for(name, length)))[0] for length in lengths]
