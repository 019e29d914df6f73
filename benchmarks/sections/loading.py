"""From nothing to a first answer: large programs, and the command's start."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

import rasp
from benchmarks.measuring import Bench, BenchmarkError, Row, Work, seconds, timed
from benchmarks.workloads import ROOT, random_word
from tests.support.large_programs import LETTERS, real_sized

RUNAWAYS = {
    "three loops": "r = range(1000); for a in r { for b in r { for c in r { x = a * b; } } }",
    "a loop that makes nodes": "x = indices; for k in range(400000) { x = x + k; }",
    "a recursion": "def f(n) { return 1 if n < 2 else f(n - 1) + f(n - 2); } x = f(100);",
    "Ackermann's function": "def a(m, n) { return n + 1 if m == 0 else a(m - 1, a(m, n - 1) if n else 1); } a(4, 2);",
    "a recursion on strings": 'def f(s) { return 1 if len(s) == 30 else f(s + "a") + f(s + "b"); } x = f("");',
    "a loop of too many operations": "x = indices; for k in range(200000) { x = x + k; }",
}


def large_programs(bench: Bench) -> Iterator[Row]:
    """a classic program as large as real ones, and one of ten times that; refusals for size"""
    for scale in (1,) if bench.quick else (1, 10):
        source = real_sized(scale)
        size = f"{len(source.encode()) / 1000:,.0f} KB"
        bench.doing(f"a program of {size}")
        (load,) = bench.best(partial(rasp.parse, source))
        yield Row(f"{size}: load", load, at_most=2 * scale, unit=" s")
        programs = [rasp.parse(source) for _ in range(1 if scale > 1 else 3)]
        word = random_word(48, LETTERS)
        first = min(timed(partial(program.run, word)) for program in programs)
        (later,) = bench.best(partial(programs[0].run, word))
        detail = f"later words take {seconds(later)}"
        yield Row(f"{size}: a first word of 48 tokens", first, detail, at_most=0.2 * scale, unit=" s")
    for name, source in RUNAWAYS.items():
        yield _refusal(bench, f"refusing {name}", partial(rasp.parse, source), "limit", at_most=2)
    if not bench.quick:
        compiling = partial(rasp.parse(real_sized()).compile, max_len=48, alphabet=LETTERS)
        yield _refusal(bench, "refusing to compile 7,000 nodes", compiling, "parameters", at_most=5)


def _refusal(bench: Bench, name: str, work: Work, limit: str, at_most: float) -> Row:
    def refused() -> None:
        try:
            work()
        except rasp.RaspError as refusal:
            if limit in refusal.message:
                return
        raise BenchmarkError(f"{name}: it was not refused for its {limit}")

    bench.doing(name)
    return Row(name, bench.best(refused)[0], at_most=at_most, unit=" s")


def startup(bench: Bench) -> Iterator[Row]:
    """`rasp run` on a small program, by the clock on the wall"""
    for name, word in (("dyck1", "(())"), ("classic/reverse", "hello")):
        bench.doing(f"rasp run {name}")
        run = partial(_python, "-m", "rasp", "run", str(ROOT / "examples" / f"{name}.rasp"), word)
        run()
        ours, theirs = bench.best(run, partial(_python, "-c", "import numpy"), clock=time.perf_counter)
        detail = f"{seconds(ours)} against {seconds(theirs)}"
        yield Row(f"{name}: time against `import numpy`", ours / theirs, detail, at_most=3)


def _python(*arguments: str) -> None:
    # pip has compiled numpy to bytecode, so a checkout may keep its own too.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)
    if done.returncode:
        raise BenchmarkError(f"python {' '.join(arguments)} failed: {done.stderr.strip()}")
