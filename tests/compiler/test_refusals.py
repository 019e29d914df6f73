import pytest

import rasp

COUNT = "y(i) := count [j <= i] Q_a(j)"


@pytest.mark.parametrize(
    ("source", "options", "cause", "way_out"),
    [
        ("y(i) := round(i ^ 0.5)", {}, "grows with the length", "state a max_len"),
        ("y(i) := round(i ^ 0.5)", {"max_len": 10**9}, "table of 1,000,000,000 entries", "smaller max_len"),
        (COUNT, {"max_len": 5000, "dtype": "float32"}, "float32 cannot keep the count", "1,400, or float64"),
        (COUNT, {"max_len": 10**9}, "float64 cannot keep the count", "at most 33,000,000"),
        ("y(i) := (mean [j <= i] (1 / (j + 3))) > 0.2", {"max_len": 16}, "order of adding", "`round`"),
        ("y(i) := 10^400 * count [j <= i] Q_a(j)", {}, "however short", "smaller constants"),
        ("y(i) := max(i, 1e999) * 0", {}, "however short", "smaller constants"),
        ("y(i) := i * 1e-60", {"max_len": 9000, "dtype": "float32"}, "the digits", "float64"),
        ("y = (indices + 2) ^ 70", {"max_len": 32}, "the values of `y`", "smaller"),
        ("y = tokens * indices", {"max_len": 400_000}, "the limit is 524,288", "smaller max_len"),
    ],
)
def test_refusal_gives_the_line_the_cause_and_a_way_out(source, options, cause, way_out):
    with pytest.raises(rasp.RaspError, match=cause) as refusal:
        rasp.parse(f'@alphabet "a", "b"\n\n{source}').compile(**options)
    assert refusal.value.line == 3
    assert way_out in refusal.value.hint


@pytest.mark.parametrize("max_len", [None, 8])
def test_a_table_that_no_length_shrinks_does_not_blame_max_len(max_len):
    bits = "".join(f"x{k + 1}(i) := rightmost [j < i] x{k}(j) : False\n" for k in range(12))
    shared = " + ".join(f"(x{k}(i) and x{k}(j))" for k in range(12))
    program = rasp.parse(f"x0(i) := Q_a(i)\n{bits}y(i) := exists [j < i] (({shared}) % 2 == 1)")
    with pytest.raises(rasp.RaspError, match="needs a table of") as refusal:
        program.compile(alphabet="ab", max_len=max_len)
    assert "fewer sequences" in refusal.value.hint and "max_len" not in refusal.value.hint


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"alphabet": None}, "needs an alphabet"),
        ({"alphabet": []}, "is empty"),
        ({"alphabet": ["a", float("nan")]}, "cannot be a token"),
        ({"alphabet": [["a"]]}, "not a string or a number"),
        ({"attention": "soft"}, '"hard" or "softmax"'),
        ({"dtype": "float16"}, '"float32" or "float64"'),
        ({"max_len": 0}, "whole number"),
        ({"max_len": 10**400}, "at most"),
        ({"output": "z"}, "no sequence `z`"),
        ({"output": ["a", "b"]}, "name of a sequence, not list"),
    ],
)
def test_bad_option(options, cause):
    with pytest.raises(rasp.RaspError, match=cause):
        rasp.parse(COUNT).compile(**{"alphabet": "ab"} | options)
