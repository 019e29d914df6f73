"""Programs aimed at places where the compiler could assume a type, a tolerance or a rounding.

A line of test_aimed.jsonl holds a name, a source and a max_len. `may_refuse` lists the dtypes in which a refusal is
right too; in the others the program must compile, and equal its model.
"""

import json
import random
from pathlib import Path

import pytest

from tests.compiler.random_models import judged

CASES = list(map(json.loads, Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_an_aimed_program_is_equal_or_refused(case, dtype):
    rng = random.Random(case["name"])
    attention = rng.sample(["hard", "softmax"], 2)[dtype == "float32"]
    options = {"attention": attention, "dtype": dtype, "max_len": case["max_len"]}
    result = judged(case["source"], options, rng, thorough=False)
    assert result.outcome == "equal" or (result.outcome == "refused" and dtype in case["may_refuse"]), result
