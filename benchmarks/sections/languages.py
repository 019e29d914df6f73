"""Classifying regular languages."""

from __future__ import annotations

import random
from collections.abc import Iterator
from functools import partial

import rasp
from benchmarks.measuring import Bench, Row, require_same
from rasp.automata import Dfa
from tests.support.languages import bounded_dyck_pattern, from_effects

_MOST_STATES = 20


def classes(bench: Bench) -> Iterator[Row]:
    """random patterns given all six classes, and the C-RASP test on large automata"""
    bench.doing("drawing patterns")
    patterns = _patterns(bench.size(1000))
    bench.doing("classifying patterns")
    (ours,) = bench.best(lambda: [str(rasp.classify(rasp.regex(pattern, "abc"))) for pattern in patterns])
    detail = f"of up to {_MOST_STATES} states, from the text to the printed witnesses"
    yield Row(f"{len(patterns):,} patterns", ours, detail, at_most=5, unit=" s")

    states, rng = bench.size(200), random.Random(0)
    cases = {
        "bounded Dyck-1": (rasp.regex(bounded_dyck_pattern(states)).to_dfa(), True),
        "steps of three sizes": (_steps(states), True),
        "random permutations": (from_effects([rng.sample(range(states), states) for _ in range(3)], [0]), False),
    }
    for name, (dfa, expected) in cases.items():
        bench.doing(name)
        require_same(f"the C-RASP verdict on {name}", _in_crasp(dfa), expected)
        (ours,) = bench.best(partial(_in_crasp, dfa))
        yield Row(f"C-RASP verdict on {name}", ours, f"{len(dfa)} states", at_most=1, unit=" s")


def _in_crasp(dfa: Dfa) -> bool:
    return rasp.classify(dfa).crasp


def _steps(states: int) -> Dfa:
    """a steps forward, and b and c jump back by two and by three. A step off either end is fatal."""
    effects = [[p + step if 0 <= p + step < states else states for p in range(states)] for step in (1, -2, -3)]
    return from_effects([[*effect, states] for effect in effects], [0])


def _patterns(count: int) -> list[str]:
    rng, patterns = random.Random(0), dict[str, None]()
    while len(patterns) < count:
        if len(rasp.regex(pattern := f"({_pattern(rng, 4)})*", "abc").to_dfa()) <= _MOST_STATES:
            patterns[pattern] = None
    return list(patterns)


def _pattern(rng: random.Random, depth: int) -> str:
    if depth == 0:
        return "".join(rng.choices("abc", k=rng.randint(1, 3)))
    one, other = _pattern(rng, depth - 1), _pattern(rng, rng.randrange(depth))
    return rng.choice([f"({one}|{other})", one + other, f"({one})*"])
