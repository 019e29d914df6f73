"""Whatever the text, nothing but a RaspError comes out. `python -m tests.builder.test_fuzz FIRST LAST` tries more."""

# ruff: noqa: SIM905
import json
import pickle
import random
import re
import sys
from collections import Counter

import pytest

import rasp
from rasp.syntax.lines import group_lines
from tests.support.cases import FOLDER

SAMPLES = [
    json.loads(line)["source"]
    for name in ("classic", "notation", "rejected")
    for line in (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()
]
PIECES = [
    *"( ) [ ] { } , ; : := = == < + - * / // % ^ += ! ? # #[ -> ▶ ⊤ \" ' @ @next @halt @output @alphabet".split(),
    *"def for in if else not and or return load draw exit count max i j out tokens full_s Q_a 0 1e999 2.5".split(),
    *["\n", "\0", "\ud800", "\ufeff", "٣", "set example", "[j < i]", "10^30", '""'],
]

# Types are ignored on purpose. <e> is a classic expression, <f> a formula, and <x> whichever of them is being written.
SHARED = [
    *["(<x> <op> <x>)"] * 5,
    *["(not <x>)", "(-<x>)", "(<x> if <x> else <x>)", "[<x>, <x>]", "{<x>: <x>}", "[<x> for <name> in <x>]"],
    *["<x>[<x>]", "<x>[<x>][<x>]", "<x>[<x>:<x>]", "<x>(<x>)", "<unary>(<x>)", "<binary>(<x>, <x>)"],
    *["select(<x>, <x>, <=)", "aggregate(<x>, <x>, <x>)", "shift(<x>, <x>, <x>)", "g(b = <x>)"],
]
LEAVES = [
    *"0 1 -1 2.0 0.5 1e999 (1e999-1e999) 10^30 2^20000 True xs d t g u v u v tokens indices tokens_asis".split(),
    *['"a"', '""', '"%d"', "[]", "{}", "full_s", "Q_a", 'indices("ab")', 'full_s("a")'],
]
RULES = {
    "e": SHARED,
    "f": [
        *SHARED,
        *["(<reduce> [<mask>] <f>)", "(<reduce> k [<f>, <f>] <f>)", "(<pick> [<mask>, <f>] <f> : <f>)"] * 2,
        *["(<f> -> <f>)", "(<f> <-> <f>)", "(<f> < <f> <= <f>)"],
    ],
    "op": "+ - * / // % ^ == != < and or in".split(),
    "name": ["u", "v", "u", "v", "u, v"],
    "unary": "round indicator range len zip min g average selector_width select_next_identical".split(),
    "binary": "min max count sort range zip g aggregate mark_last_instance load_from_location".split(),
    "reduce": "count sum mean exists forall".split(),
    "pick": "leftmost rightmost max min".split(),
    "mask": ["j <= i", "j > i", "True"],
    "statement": [
        *["<name> = <e>", "u(i) := <f>", "v(i) := <f>"] * 4,
        *["<e>", "for <name> in <e> { <name> = <e> }", "def g(a = <e>, b = 1) { v(i) := <f>; return <e> }"],
        *["draw(<e>, <e>)", "set example <e>", "@alphabet <e>", "@halt <e>", "@next u", "@output v", "@dialect crasp"],
    ],
}
PRELUDE = 'xs = [1, 0]; d = {"a": 1, 0: "b"}; t = [xs, d]; u = Q_a; v = indices; def g(a = 1, b = 2) { return a + b }\n'
AT_POSITIONS = ["i", "i", "j", "u(i)", "v(i)", "u(j)", "tokens(i)", "full_s(i, j)", "Q_a(k)"]


def expand(rng, symbol, depth, kind="e"):
    symbol = kind if symbol == "x" else symbol
    if symbol in "ef":
        kind = symbol
        if depth <= 0 or rng.random() < 0.3:
            return rng.choice(AT_POSITIONS if kind == "f" and rng.random() < 0.6 else LEAVES)
    return re.sub(r"<(\w+)>", lambda part: expand(rng, part[1], depth - 1, kind), rng.choice(RULES[symbol]))


def from_the_grammar(rng):
    return PRELUDE + ";\n".join(expand(rng, "statement", rng.randint(2, 4)) for _ in range(rng.choice([1, 1, 2])))


def mutated(rng):
    words = re.findall(r'"[^"]*"|\w+|\s+|.', rng.choice(SAMPLES))
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(words))
        words[place] = rng.choice(["", rng.choice(words), rng.choice(PIECES), f"{words[place]} {rng.choice(PIECES)}"])
    return "".join(words[: rng.randint(1, len(words))] if rng.random() < 0.1 else words)


def outcome(source):
    lines = re.split("\r?\n", source.rstrip("\r"))
    assert "\n".join(group_lines(lines)).split() == source.split()
    try:
        program = rasp.parse(source)
    except rasp.RaspError as error:
        assert 1 <= error.line <= len(re.split("\r\n|\r|\n", source)) and error.column >= 1
        assert str(pickle.loads(pickle.dumps(error))) == str(error)
        return "refused"
    try:
        program.run("ab")
    except rasp.RaspError:
        return "built"
    return "ran"


@pytest.mark.parametrize("generate", [mutated, from_the_grammar])
def test_only_rasp_errors_come_out(generate):
    outcomes = Counter(outcome(generate(random.Random(seed))) for seed in range(400))
    assert outcomes["refused"] > 40 and outcomes["ran"] > 10


if __name__ == "__main__":
    seen = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        for source in (mutated(random.Random(seed)), from_the_grammar(random.Random(seed))):
            try:
                seen[outcome(source)] += 1
            except Exception as crash:
                seen["crashed"] += 1
                print(f"{crash!r:.200} on {source.removeprefix(PRELUDE)!r}")
    print(dict(seen))
