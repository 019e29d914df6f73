"""Every kind of condition that the interpreter answers without looking at all pairs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import rasp
from benchmarks.measuring import Bench, Row, peak_bytes, require_same, seconds
from benchmarks.workloads import random_word

# `walk` has about √n values and `spread` about n, in no order, so that no shape is cheap for want of variety.
PREAMBLE = """
@alphabet "a", "b", "c", "d", "e"
walk(i) := count [j <= i] (tokens(j) == "a") - count [j <= i] (tokens(j) == "b")
spread(i) := (i * 7919 + walk(i)) % 1000003
"""
ATTENTIONS = {
    "mask": "max j [j > i] spread(j) : 0",
    "offsets": "min j [i - 1000 <= j and j <= i + 1000] spread(j) : 0",
    "one side": 'sum [j < i, tokens(j) == "a" or tokens(i) != "b"] walk(j)',
    "equalities": "rightmost [j < i, walk(j) == walk(i) and tokens(j) == tokens(i)] j : -1",
    "not equal": "count [j >= i] (spread(j) != spread(i) and tokens(j) != tokens(i))",
    "or of equalities": "count [j < i] (walk(j) == walk(i) or spread(j) == i or tokens(j) == tokens(i))",
    "order, count": "count [j < i] (spread(j) < spread(i))",
    "order, nearest": "rightmost [j < i, spread(j) > spread(i)] j : -1",
    "order, max": "max j [True, spread(j) < spread(i)] spread(j) : -1",
    "order and equality": "mean [j > i, walk(j) == walk(i) and spread(j) >= spread(i)] spread(j)",
    "a value that reads i": "sum [j < i, walk(j) == walk(i)] (spread(j) - i)",
    "by a score of j": "leftmost [j <= i by walk(j)] j : -1",
    "by f(i)·g(j) + h(j)": "mean [j < i by walk(i) * walk(j) + spread(j)] j",
    "by a score under which every key can win": "rightmost [j <= i by -(j - spread(i) % (i + 1)) ^ 2] walk(j) : 0",
    "all together": (
        'exists [j < i - 2] (not (spread(j) <= spread(i) or tokens(j) == "c") and walk(j) == walk(i) '
        'or j == i - 7 and tokens(i) == "a")'
    ),
}
SELECTIONS = {
    "classic, offset": "aggregate(select(indices, indices - 3, ==), spread, 0)",
    "classic, not, or": "selector_width(not select(walk, walk, ==) or select(indices, indices, <))",
    "classic, order": "aggregate(select(spread, spread, <) and select(indices, indices, >=), walk, 0)",
}
# No index serves it, so its time is quadratic.
IN_BLOCKS = "count [True] ((spread(i) * spread(j)) % 1009 == walk(j) + i)"
DECODER = """
@alphabet "a", "b"
A(i) := count [j <= i] Q_a(j)
B(i) := count [j <= i] Q_b(j)
found(i) := {}
after(i) := "a" if (found(i) + i // 3) % 2 == 0 else "b"
@next after
"""
ORDERS = {
    "a decoder, count under an order": "count [j <= i] (A(j) < B(i))",
    "a decoder, nearest under an order": "rightmost [j < i, A(j) - B(j) > A(i) - B(i)] j : 0",
}


def sources() -> dict[str, str]:
    return {name: f"{PREAMBLE}result(i) := {body}" for name, body in ATTENTIONS.items()} | {
        name: f"{PREAMBLE}result = {body};" for name, body in SELECTIONS.items()
    }


def shapes(bench: Bench) -> Iterator[Row]:
    """masks, offsets, one-sided tests, equalities and an order comparison, joined by and, or, not; scores"""
    length = bench.size(1_000_000)
    short, long = random_word(length // 10), random_word(length)
    growths = {}
    for name, source in sources().items():
        program = rasp.parse(source)
        yield bench.growth(name, program.run, short, long)
        growths[name] = peak_bytes(partial(program.run, short)) / peak_bytes(partial(program.run, short[::10]))
    worst = max(growths, key=growths.__getitem__)
    yield Row("the worst of these: memory for 10x the tokens", growths[worst], worst, at_most=12)
    for name, body in ORDERS.items():
        yield _decoding(bench, name, rasp.parse(DECODER.format(body)))
    bench.doing("a condition that runs in blocks")
    program, word = rasp.parse(f"{PREAMBLE}result(i) := {IN_BLOCKS}"), random_word(bench.size(10_000))
    small, large = (peak_bytes(partial(program.run, part)) for part in (word[::10], word))
    detail = f"{large / 1e6:.1f} MB at {len(word):,} tokens"
    yield Row("any other condition: memory for 10x the tokens", large / small, detail, at_most=12)


def _decoding(bench: Bench, name: str, decoder: rasp.Program) -> Row:
    bench.doing(name)
    steps = bench.size(4000)
    tokens = decoder.generate("a", steps)
    require_same(name, tokens, decoder.run(["a", *tokens[:-1]], "after"))
    few, many = bench.best(partial(decoder.generate, "a", steps), partial(decoder.generate, "a", 10 * steps))
    detail = f"{seconds(many)} for {10 * steps:,} steps, {seconds(few)} for {steps:,}"
    return Row(f"{name}: time for 10x the steps", many / few, detail, at_most=20)
