"""Each function against its definition in plain Python, on all short words."""

import re
from itertools import product

import pytest

import rasp
from rasp.builder import build
from rasp.checker import require_dialect
from rasp.syntax import text_source

WORDS = ["".join(word) for length in range(1, 7) for word in product("abc", repeat=length)]
PRELUDE = """
load "temporal"; load "counting"; load "patterns"
a, b = tokens == "a", tokens == "b"
digits = {"a": 2, "b": -1, "c": 0}[tokens]
"""


def digits(word):
    return [{"a": 2, "b": -1, "c": 0}[token] for token in word]


def nests(word, depth):
    levels = [2 * word[:end].count("a") - end for end in range(len(word) + 1)]
    return levels[-1] == 0 and all(0 <= level <= depth for level in levels)


def matches(pattern, text):
    return re.fullmatch(pattern, text) is not None


# The dialects that it obeys, and its value given the tokens before, at and after the position.
CASES = {
    "previous(a)": ("brasp", lambda past, here, future: past.endswith("a")),
    'previous_or(tokens, "^")': ("brasp", lambda past, here, future: past[-1:] or "^"),
    "once(a)": ("brasp crasp", lambda past, here, future: "a" in past + here),
    "strictly_once(a)": ("brasp crasp", lambda past, here, future: "a" in past),
    "historically(a)": ("brasp crasp", lambda past, here, future: matches("a*", past + here)),
    "strictly_historically(a)": ("brasp crasp", lambda past, here, future: matches("a*", past)),
    "since(a, b)": ("brasp", lambda past, here, future: matches(".*ba*", past + here)),
    "since(not b, a)": ("brasp", lambda past, here, future: matches(".*a[ac]*", past + here)),
    "since(True, b)": ("brasp", lambda past, here, future: "b" in past + here),
    "strictly_since(a, b)": ("brasp", lambda past, here, future: matches(".*ba*", past)),
    "is_first()": ("brasp crasp", lambda past, here, future: not past),
    "initially(a)": ("brasp", lambda past, here, future: (past + here)[0] == "a"),
    "next(a)": ("brasp", lambda past, here, future: future.startswith("a")),
    'next_or(tokens, "$")': ("brasp", lambda past, here, future: future[:1] or "$"),
    "eventually(a)": ("brasp", lambda past, here, future: "a" in here + future),
    "strictly_eventually(a)": ("brasp", lambda past, here, future: "a" in future),
    "always(a)": ("brasp", lambda past, here, future: matches("a*", here + future)),
    "strictly_always(a)": ("brasp", lambda past, here, future: matches("a*", future)),
    "until(a, b)": ("brasp", lambda past, here, future: matches("a*b.*", here + future)),
    "strictly_until(a, b)": ("brasp", lambda past, here, future: matches("a*b.*", future)),
    "is_last()": ("brasp", lambda past, here, future: not future),
    "running_count(a)": ("crasp", lambda past, here, future: (past + here).count("a")),
    "count_before(a)": ("crasp", lambda past, here, future: past.count("a")),
    "window_count(a, 3)": ("crasp,local", lambda past, here, future: (past + here)[-3:].count("a")),
    "balance(a, b)": ("crasp", lambda past, here, future: (past + here).count("a") - (past + here).count("b")),
    "majority(a)": ("crasp", lambda past, here, future: 2 * (past + here).count("a") > len(past + here)),
    "balanced(a, b)": ("crasp", lambda past, here, future: nests((past + here).replace("c", ""), 9)),
    'weighted_count(tokens, {"a": 2, "b": -1})': ("crasp", lambda past, here, future: sum(digits(past + here))),
    "total_count(a)": ("rasp", lambda past, here, future: (past + here + future).count("a")),
    "running_sum(digits)": ("rasp", lambda past, here, future: sum(digits(past + here))),
    "running_mean(digits)": ("rasp", lambda past, here, future: sum(digits(past + here)) / len(past + here)),
    "running_max(digits)": ("rasp", lambda past, here, future: max(digits(past + here))),
    "running_min(tokens)": ("rasp", lambda past, here, future: min(past + here)),
    "occurrences(tokens)": ("rasp", lambda past, here, future: (past + here + future).count(here)),
    "rank(tokens)": ("rasp", lambda past, here, future: sorted(past + here + future).index(here) + past.count(here)),
    'ends_with(tokens, "aba")': ("brasp", lambda past, here, future: (past + here).endswith("aba")),
    'starts_with(tokens, ["a", "b"])': ("brasp", lambda past, here, future: (past + here).startswith("ab")),
    'is_exactly(tokens, "aab")': ("brasp", lambda past, here, future: past + here == "aab"),
    'has_substring(tokens, "aab")': ("brasp", lambda past, here, future: "aab" in past + here),
    'has_substring(tokens, "c")': ("brasp", lambda past, here, future: "c" in past + here),
    'has_subsequence(tokens, "aab")': ("brasp crasp", lambda past, here, future: matches(".*a.*a.*b.*", past + here)),
    'in_blocks(tokens, "abac")': ("brasp crasp", lambda past, here, future: matches("a*b*a*c*", past + here)),
    'nests_within(tokens, "a", 2)': ("brasp", lambda past, here, future: nests(past + here, 2)),
}


@pytest.mark.parametrize("call", CASES)
def test_function(call):
    dialects, meaning = CASES[call]
    source = f"{PRELUDE}y = {call}"
    results = [values.tolist() for values in rasp.parse(source).run_batch(WORDS)]
    assert results == [[meaning(word[:i], word[i], word[i + 1 :]) for i in range(len(word))] for word in WORDS]
    built = build(text_source(source))
    for dialect, *options in (entry.split(",") for entry in dialects.split()):
        require_dialect(built, built.output.node, dialect, options)


@pytest.mark.parametrize("function", ["ends_with", "has_subsequence"])
def test_an_empty_pattern_is_refused(function):
    with pytest.raises(rasp.RaspError, match="the pattern is empty"):
        rasp.parse(f'{PRELUDE}y = {function}(tokens, "")')
