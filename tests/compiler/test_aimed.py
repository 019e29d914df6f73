"""Programs aimed at places where the compiler could assume a type, a tolerance or a rounding.

A line of test_aimed.jsonl holds a name, a source and the options to compile it with. The model must equal the program.
Only a line with `may_refuse` may be refused.
"""

import json
import random
from pathlib import Path

import pytest

from tests.compiler.random_models import judged

CASES = list(map(json.loads, Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_an_aimed_program_is_equal_or_refused(case):
    result = judged(case["source"], case["options"], random.Random(case["name"]), thorough=False)
    assert result.outcome == "equal" or (result.outcome == "refused" and case["may_refuse"]), result
