"""Programs of the kinds that people write, from programs.txt: a name and an alphabet, then the source."""

import json
import random
from pathlib import Path

import pytest

import rasp
from tests.compiler.random_models import difference, trial

BLOCKS = Path(__file__).with_name("programs.txt").read_text(encoding="utf-8").split("==== ")[1:]


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.partition(" | ")[0])
def test_written_program(block):
    heading, source = block.split("\n", 1)
    alphabet = heading.partition(" | ")[2]
    program = rasp.parse(f"@alphabet {json.dumps(list(alphabet))}\n{source}")
    rng = random.Random(heading)
    assert difference(program, program.compile(rng.choice(["hard", "softmax"]), max_len=16), rng) is None


@pytest.mark.parametrize("seed", range(60))
def test_random_program_is_equal_or_refused(seed):
    source, options, outcome, detail = trial(seed)
    assert outcome != "differed", (source, options, detail)
