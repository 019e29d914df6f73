"""The built package under Pyodide in Node gives what it gives natively.

There numpy's indices and its default integer have 32 bits, so a product of two positions wraps past 46,340 tokens.
"""

import json
import random
import subprocess
from itertools import product
from pathlib import Path

import pytest

from tests.playground import jobs
from tests.playground.built import require_site
from tests.support.cases import FOLDER
from tests.support.extras import require_program
from tests.support.random_programs import random_decoder, random_program

node = require_program("node")
(ASSETS,) = require_site().glob("assets-*")
EXAMPLES = json.loads((ASSETS / "examples.json").read_text("utf-8"))
SOURCES = {example["name"]: example["program"] for example in EXAMPLES}

LONG = 70_000  # tokens
# Each reaches a place where positions, ranks or values are multiplied or packed into one number.
X = '@alphabet "a", "b", "c"\nx(i) := count [j <= i] Q_a(j) - count [j <= i] Q_b(j) + (i * 7919) % 100003\n'
LONG_PROGRAMS = [
    X + "y(i) := i * i * i - x(i) * i + 2000000000",
    X + "y(i) := sum [j <= i] (j * j) + sum [j > i, tokens(j) == tokens(i)] x(j)",
    X + "y(i) := count [j < i] (x(j) == x(i) and tokens(j) != tokens(i))",
    X + "y(i) := count [j <= i] (x(j) < x(i)) + count [True] (x(j) == i)",
    X + "y(i) := leftmost [j > i, x(j) > x(i)] j : -1",
    X + "y(i) := max [j < i, x(j) % 50021 == i % 50021] x(j) : 0",
    X + "y(i) := min [j < i and j > i - 1000] x(j) : 0",
    X + "y(i) := rightmost [j <= i by 2 * x(i) * x(j) - x(j) * x(j)] j : 0",
    X + "y(i) := mean [j <= i] (x(j) / 3)",
    X + "y(i) := 1 // (69000 - i)",
]
D = '@alphabet "a", "b", "c"\nd(i) := count [j <= i] Q_a(j) - count [j <= i] Q_b(j)\n'
LONG_MODELS = [
    *(SOURCES[name] for name in ("dyck2", "recall", "sort")),
    D + "y(i) := rightmost [j < i, d(j) == d(i)] tokens(j) : 'c'",
    D + "y(i) := leftmost [j <= i, j == d(i) + 1000] tokens(j) : 'c'",
]


def read(name):
    return list(map(json.loads, (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()))


def assert_alike(got, wanted, place):
    """Reals may differ in their last digits, since the two sides have different libraries for `exp` and for sums."""
    if got == wanted:
        return
    if isinstance(wanted, dict) and isinstance(got, dict) and got.keys() == wanted.keys():
        for key in wanted:
            assert_alike(got[key], wanted[key], (place, key))
    elif isinstance(wanted, list) and isinstance(got, list) and len(got) == len(wanted):
        for index, pair in enumerate(zip(got, wanted)):
            assert_alike(*pair, (place, index))
    elif not (isinstance(wanted, float) and got == pytest.approx(wanted, rel=1e-9, abs=1e-12, nan_ok=True)):
        pytest.fail(f"{place}\nPyodide: {str(got)[-2000:]}\nnative:  {str(wanted)[-2000:]}")


@pytest.fixture(scope="module")
def pyodide():
    command = [node, Path(__file__).with_name("under_pyodide.mjs"), ASSETS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def perform(name, **arguments):
            print(json.dumps([name, arguments]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield perform


@pytest.fixture
def both(pyodide):
    def compare(name, **arguments):
        wanted = json.loads(jobs.perform(json.dumps([name, arguments])))
        assert_alike(pyodide(name, **arguments), wanted, str(arguments)[:1000])
        return wanted

    return compare


def test_every_example_as_the_page_runs_it(both):
    for number, example in enumerate(EXAMPLES):
        asked = {"program": example["program"], "word": example["word"], "steps": "120", "first": 0}
        assert not both("ask", question="check", program=example["program"])["problems"]
        assert "rows" in both("ask", question="run", **asked)
        if number % 7 == 0:  # Compiling them all takes too long.
            assert both("ask", question="run_weights", attention="hard", **asked)["differs_at"] is None


def test_the_drawing_and_the_file_are_the_same(both):
    for name, word in [("dyck1", "(()" * 100), ("recall", "a1b2a"), ("decoders/parity", "1 0 1")]:
        asked = {"program": SOURCES[name], "word": word, "steps": "9", "attention": "hard"}
        assert "page" in both("ask", question="draw", **asked)
        assert "base64" in both("ask", question="model_file", **asked)


def test_the_sample_programs(both):
    for case in read("classic"):
        both("run", source=case["source"], words=[case["input"]])
    for case in read("notation"):
        both("run", source=case["source"], words=[run["input"] for run in case["runs"]])
    for case in read("rejected"):
        assert both("ask", question="check", program=case["source"])["problems"]


def test_the_sample_models(both):
    for case in read("wrong_models"):
        both("run", source=case["source"], words=[case["word"]], options=case["options"], steps=case.get("steps"))


def test_random_programs_and_their_models(both):
    rng, compiled = random.Random(0), 0
    for dialect, attention, _ in product(["brasp", "crasp", "rasp", "classic"], ["hard", "softmax"], range(2)):
        options = {"attention": attention, "max_len": 300}
        result = both("run", source=random_program(rng, dialect), words=[1, 2, 7, 300], options=options)
        compiled += isinstance(result["model"], dict)
    for _ in range(6):
        both("run", source=random_decoder(rng), words=[3], options={"max_len": 50}, steps=20)
    assert compiled > 8


def test_programs_on_a_long_word(both):
    for source in LONG_PROGRAMS:
        values = both("run", source=source, words=[LONG])["program"]
        assert values == "error: division by zero, at position 69000" or len(values[0]) == LONG


def test_models_on_a_long_word(both):
    for source in LONG_MODELS:
        result = both("run", source=source, words=[LONG], options={"max_len": LONG})
        assert result["model"]["values"] == result["program"]


def test_a_decoder_on_a_long_prompt(both):
    source = D + "y(i) := rightmost [j < i, d(j) == d(i) + 1] tokens(j) : 'c'\n@next y"
    assert len(both("run", source=source, words=[LONG], steps=20)["program"][0]) == 20


def test_classes_and_synthesis(both):
    for case in read("languages")[::3]:
        classes = case.pop("classes")
        assert both("language", **case)["classes"]["classes"] == classes
