"""A `brasp` or `crasp` program of depth k takes at most k + 1 layers, or `compile` says where it needs more.

For a long run: python -m tests.compiler.test_layers COUNT
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

import rasp
from rasp.shell.cli import main
from tests.compiler.agreement import literal_difference, long_words, short_words
from tests.compiler.random_models import difference

EXAMPLES = sorted(
    path for path in Path("examples").rglob("*.rasp") if re.search("@dialect [bc]rasp", path.read_text("utf-8"))
)
BLOCKS = """
@alphabet "a", "b"
def holds(letters) {
  s(i) := True
  for c in letters { s(i) := %s }
  return s
}
A = holds([["a", "b"][t %% 2] for t in range(%d)])
B = holds([["b", "a"][t %% 2] for t in range(%d)])
L(i) := A(i) and not B(i)
"""


def layers(model):
    return len(model._weights.header["layers"])


@pytest.mark.parametrize("path", EXAMPLES, ids=str)
def test_an_example_is_within_a_layer_of_its_depth(path):
    program = rasp.load(path)
    model = program.compile(max_len=1000)
    assert len(EXAMPLES) >= 27
    assert layers(model) <= program.info.depth + 1 and "notes" not in model.explanation


@pytest.mark.parametrize(
    ("step", "k", "attention"),
    [
        ("#[j <= i] (s(j) and tokens(j) == c) >= 1", 1, "hard"),
        ("#[j <= i] (s(j) and tokens(j) == c) >= 1", 20, "hard"),
        ("0 < #[j <= i] (s(j) and tokens(j) == c)", 4, "softmax"),
        ("exists [j <= i] (s(j) and tokens(j) == c)", 6, "hard"),
    ],
)
def test_alternating_blocks(step, k, attention):
    program = rasp.parse(BLOCKS % (step, k, k))
    model = program.compile(attention, 1000)
    assert program.info.depth == k and layers(model) <= k + 1
    words = ["".join("ab"[(first + t) % 2] * (1 + t % 3) for t in range(k + 2)) for first in (0, 1)]
    for word in words:
        blocks = [1 + sum(a != b for a, b in zip(word, word[1 : i + 1])) for i in range(len(word))]
        assert model.run(word).tolist() == [count == k and word[0] == "a" for count in blocks]


LONG, SOFT = {"max_len": 10**6}, {"attention": "softmax", "dtype": "float32", "max_len": 99}


@pytest.mark.parametrize(
    ("test", "options"), [(">= 2", SOFT), ("> i - 3", LONG), ("== 2", LONG), ("!= #[j <= i] Q_b(j)", SOFT)]
)
def test_a_chain_of_comparisons_between_counts_takes_a_layer_each(test, options):
    program = rasp.parse(BLOCKS % (f"#[j <= i] (s(j) == (tokens(j) == c)) {test}", 3, 3))
    model = program.compile(**options)
    assert layers(model) <= 4
    words = [*short_words("ab", 6), *long_words(random.Random(0), "ab", 14)]
    assert literal_difference(program, model, words) is None


def test_the_command_says_where_a_model_needs_more(tmp_path, capsys):
    source = """@alphabet "a", "b"
s(i) := Q_a(i)
for k in range(3) {
  s(i) := #[j <= i] s(j) > 1 and #[j <= i] (s(j) and Q_b(j)) < 3
}
y(i) := #[j <= i] s(j)
"""
    (tmp_path / "deep.rasp").write_text(source)
    assert main(["compile", str(tmp_path / "deep.rasp")]) == 0
    shown = capsys.readouterr().out
    assert "note: 7 layers for a program of depth 4" in shown
    assert "note: 2 more for `s` on line 4: it reads what other neurons compute" in shown
    assert "note: 1 more for `y` on line 6: it takes one head after another" in shown


def random_chain(rng):
    """Each line reads the one before, and some that are older."""
    lines, names = ['@alphabet "a", "b", "c"', "even(i) := i % 2 == 0"], ["Q_a", "Q_b", "even"]
    counts = rng.random() < 0.6

    def formula(position):
        text = f"{names[-1]}({position})"
        for name in rng.choices(names, k=rng.randint(1, 3)):
            text = f"({rng.choice(['', 'not '])}{text}) {rng.choice(['and', 'or', '!=', '=='])} {name}({position})"
        return f"({text})"

    for k in range(rng.randint(3, 6)):
        mask = rng.choice(["j <= i", "j < i"])
        if counts:
            other = rng.choice(["0", "1", "2", "i - 2", f"#[{mask}] Q_c(j) - 1", f"#[{mask}] Q_c(j)"])
            attention = f"{rng.choice([1, 2, -1])} * #[{mask}] {formula('j')} {rng.choice(['<', '>=', '=='])} {other}"
        else:
            attention = f"rightmost [{mask}, {formula('j')}] {formula('j')} : {rng.choice([True, False])}"
        lines.append(f"x{k}(i) := {attention}")
        names.append(f"x{k}")
    last = formula("i")
    return "\n".join([*lines, "y(i) := " + rng.choice([last, f"7 if {last} else -2 + Q_c(i)"])])


def trial(seed):
    """Whether the model is within a layer of the depth. It must be right, and explain itself, either way."""
    rng = random.Random(seed)
    program = rasp.parse(source := random_chain(rng))
    model = program.compile(rng.choice(["hard", "softmax"]), 60, rng.choice(["float32", "float64"]))
    assert difference(program, model, rng, thorough=False) is None, source
    within = layers(model) <= program.info.depth + 1
    assert within == ("notes" not in model.explanation), source
    return within


def test_random_chains():
    assert sum(map(trial, range(4))) >= 3


if __name__ == "__main__":
    print("within a layer or not:", dict(Counter(map(trial, range(int(sys.argv[1]))))))
