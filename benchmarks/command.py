"""The command line of the benchmark, and its report."""

from __future__ import annotations

import argparse
import importlib.util
import os
import platform
import sys
from pathlib import Path

import numpy as np

from benchmarks.measuring import Bench, BenchmarkError, Row
from benchmarks.peers import Peers
from benchmarks.sections import SECTIONS
from rasp import RaspError
from rasp.shell.display import terminal

ALL_MET, MISSED, FAILED = 0, 1, 2


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _run(options)
    except (BenchmarkError, RaspError, OSError) as error:
        terminal.note(f"error: {error}")
        return FAILED


def _parser() -> argparse.ArgumentParser:
    sections = "\n".join(f"  {name:12} {measure.__doc__}" for name, measure in SECTIONS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measures rasp against its targets. The exit status is 1 if one is missed.",
        epilog=f"sections:\n{sections}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", type=_section, metavar="SECTION", help="which to run; by default, all")
    parser.add_argument("--tracr", metavar="PYTHON", help="a Python that has Tracr, to run it side by side")
    parser.add_argument("--original", metavar="FOLDER", type=Path, help="a checkout of the original RASP, likewise")
    parser.add_argument(
        "--original-python", metavar="PYTHON", default=sys.executable, help="a Python that has what that checkout needs"
    )
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw time against length (needs matplotlib)")
    parser.add_argument("--quick", action="store_true", help="small sizes and no verdicts, to see that it all runs")
    return parser


def _section(name: str) -> str:
    if name not in SECTIONS:
        raise argparse.ArgumentTypeError(f"there is no section {name!r}; choose from {', '.join(SECTIONS)}")
    return name


def _run(options: argparse.Namespace) -> int:
    if options.plot and importlib.util.find_spec("matplotlib") is None:
        raise BenchmarkError('the plot needs matplotlib: pip install ".[plot]"')
    if options.plot and not options.plot.parent.is_dir():
        raise BenchmarkError(f"there is no folder {options.plot.parent} for the plot")
    peers = Peers(options.tracr, options.original, options.original_python)
    terminal.say(
        f"Python {platform.python_version()}, numpy {np.__version__}, {platform.machine()}, {os.cpu_count()} cores"
    )
    rows: list[Row] = []
    with terminal.Progress("starting") as progress:
        bench = Bench(options.quick, peers, progress)
        for name in dict.fromkeys(options.sections or SECTIONS):
            terminal.say("", f"{name}: {SECTIONS[name].__doc__}")
            for row in SECTIONS[name](bench):
                rows.append(row)
                terminal.say(line(row, judged=not options.quick))
        if options.plot:
            from benchmarks.plot import draw

            draw(bench, options.plot)
            terminal.say("", f"wrote {options.plot}")
    if options.quick:
        return ALL_MET
    verdicts = [row.met for row in rows if row.met is not None]
    terminal.say("", f"{sum(verdicts)} of {len(verdicts)} targets met")
    return ALL_MET if all(verdicts) else MISSED


def line(row: Row, judged: bool) -> str:
    verdict = " " * len("MISSED")
    if judged and row.met is not None:
        verdict = terminal.paint("met   ", terminal.GOOD) if row.met else terminal.paint("MISSED", terminal.BAD)
    return f"  {row.name:58} {row.shown(row.figure):>10}  {row.target:12} {verdict}  {row.detail}".rstrip()
