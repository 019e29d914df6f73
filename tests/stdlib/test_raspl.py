"""The RASP-L library and its decoders, against plain Python."""

import operator
import random
from pathlib import Path

import pytest

import rasp

EXAMPLES = Path(__file__).parents[2] / "examples" / "raspl"
PRELUDE = '@alphabet range(-2, 4)\nload "raspl"\nx = tokens_int\nq = 1 - x\n'


def where_equal(xs, value):
    return [j for j, x in enumerate(xs) if x == value]


def at(xs, place, default=0):
    return xs[place] if 0 <= place < len(xs) else default


def induct(xs, offset, default=0):
    found = where_equal(xs, 1 - xs[-1])
    return at(xs, found[0] + offset, default) if found else default


def kqv(xs, test, reduce, default):
    values = [x * j for j, x in enumerate(xs) if test(x, 1 - xs[-1])]
    return reduce(values) if values else default


def truncated_mean(values):
    return int(sum(values) / len(values))


def mode(xs):
    most = max(map(xs.count, xs))
    return max((x for x in xs if xs.count(x) == most), key=lambda x: where_equal(xs, x)[-1])


# Each call, and its value at the end of a prefix.
MEANINGS = {
    "kqv(x, q, x * indices, equals)": lambda xs: kqv(xs, operator.eq, truncated_mean, 0),
    "kqv(x, q, x * indices, not_equals, 7)": lambda xs: kqv(xs, operator.ne, truncated_mean, 7),
    'kqv(x, q, x * indices, lt, 7, "min")': lambda xs: kqv(xs, operator.lt, min, 7),
    'kqv(x, q, x * indices, leq, reduction = "max")': lambda xs: kqv(xs, operator.le, max, 0),
    'kqv(x, q, x * indices, gt, x, "max")': lambda xs: kqv(xs, operator.gt, max, xs[-1]),
    'kqv(x, q, x * indices, geq, -9, "min")': lambda xs: kqv(xs, operator.ge, min, -9),
    "kqv(0, 0, x, true)": truncated_mean,
    "shift_right(x, 2)": lambda xs: at(xs, len(xs) - 3),
    "shift_right(x, 1, 9)": lambda xs: at(xs, len(xs) - 2, 9),
    "index_select(x, q)": lambda xs: at(xs, 1 - xs[-1]),
    "index_select(x, 2, 9)": lambda xs: at(xs, 2, 9),
    "where(x, q, 5)": lambda xs: 1 - xs[-1] if xs[-1] else 5,
    "mask(x, x > 1)": lambda xs: xs[-1] if xs[-1] > 1 else 0,
    "cumsum(x)": lambda xs: len(xs) - xs.count(0),
    "num_prev(x, q)": lambda xs: xs.count(1 - xs[-1]),
    "has_seen(x, 3)": lambda xs: 3 in xs,
    "maximum(x)": max,
    "minimum(x)": min,
    "argmax(x)": lambda xs: where_equal(xs, max(xs))[-1],
    "argmin(x)": lambda xs: where_equal(xs, min(xs))[-1],
    "firsts(x, q)": lambda xs: [*where_equal(xs, 1 - xs[-1]), -1][0],
    "lasts(x, q, -5)": lambda xs: [-5, *where_equal(xs, 1 - xs[-1])][-1],
    "first_true(x)": lambda xs: next((j for j, x in enumerate(xs) if x), -1),
    "mode(x)": mode,
    "induct(x, q, 2)": lambda xs: induct(xs, 2),
    "induct_prev(x, q, -1, 9)": lambda xs: induct(xs, -1, 9),
}


@pytest.mark.parametrize("call", MEANINGS)
def test_a_function_means_what_its_row_says(call):
    rng = random.Random(0)
    words = [rng.choices(range(-2, 4), k=9) for _ in range(25)]
    expected = [[MEANINGS[call](word[:end]) for end in range(1, 10)] for word in words]
    program = rasp.parse(f"{PRELUDE}y = {call}")
    assert program.info.causal
    for runner in (program, program.compile(max_len=9)):
        assert [row.tolist() for row in runner.run_batch(words)] == expected


def counting(rng):
    first, last = sorted(rng.choices(range(20), k=2))
    return [first, last], range(first, last + 1)


def copying(rng):
    letters = rng.sample("abcdefghijklmnopqrstuvwxyz", rng.randrange(12))
    return letters, letters


def sorting(rng):
    numbers = rng.sample(range(20), rng.randrange(12))
    return numbers, sorted(numbers)


def adding(rng):
    hints = rng.sample("abcdefghij", rng.randint(2, 6))
    one, other = (int("".join(rng.choices("0145999", k=len(hints) - 1))) for _ in range(2))

    def columns(number):
        return [f"{hint} {digit}" for hint, digit in zip(hints, str(number).zfill(len(hints)))]

    return [*columns(one), "+", *columns(other)], columns(one + other)[::-1]


@pytest.mark.parametrize(("name", "task"), {"count": counting, "copy": copying, "sort": sorting, "add": adding}.items())
def test_a_decoder_and_its_model_do_their_task(name, task):
    program, rng = rasp.load(EXAMPLES / f"{name}.rasp"), random.Random(1)
    for runner, trials in ((program, 20), (program.compile(), 3)):
        for _ in range(trials):
            given, answer = task(rng)
            written = runner.generate(" ".join(map(str, ["S", *given, ">"])))
            assert " ".join(written) == " ".join(map(str, [*answer, "E"]))
