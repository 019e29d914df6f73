"""A small program for each construction and each rewrite, beside what `--stages` prints for it.

A block of constructions.txt has a name and options, a source, and the snapshot. After a change that was meant:
python -m tests.compiler.test_constructions
"""

import json
import re
from pathlib import Path

import pytest

import rasp
from rasp.compiler import print_stages
from rasp.compiler.lower import strategy
from rasp.compiler.lower.context import Construction
from tests.compiler.test_stages import compared_words

SNAPSHOTS = Path(__file__).with_name("constructions.txt")
BLOCKS = re.findall(r"^==== (\w+)(.*?)\n(.*?)^----\n(.*?)\n*(?=^==== |\Z)", SNAPSHOTS.read_text("utf-8"), re.M | re.S)
PAGE = (Path(__file__).parents[2] / "docs/compilation.md").read_text("utf-8")
MODULES = (strategy.comparisons, strategy.finite, strategy.integers, strategy.reals, strategy.squares)
CONSTRUCTIONS = {each for module in MODULES for each in vars(module).values() if isinstance(each, Construction)}
LINES_KEPT, COLUMNS_KEPT = 12, 120


def program_and_options(options, source):
    alphabet = "" if source.startswith("@alphabet") else '@alphabet "a", "b"\n'
    return rasp.parse(alphabet + source), {"max_len": 8} | json.loads(options or "{}")


def snapshot(program, options):
    """Without the headings, and with long parts cut."""
    parts = [part.splitlines()[1:] for part in print_stages(program._built, **options).split("\n\n")]
    parts[0] = [line for line in parts[0] if not line.startswith("@")]
    kept = (part[:LINES_KEPT] + [f"... {len(part)} lines in all"] * (len(part) > LINES_KEPT) for part in parts)
    return "\n\n".join("\n".join(line[:COLUMNS_KEPT].rstrip() for line in part) for part in kept)


@pytest.mark.parametrize(("name", "options", "source", "expected"), BLOCKS, ids=[block[0] for block in BLOCKS])
def test_snapshot(name, options, source, expected):
    program, options = program_and_options(options, source)
    assert snapshot(program, options) == expected
    assert compared_words(program, **options)
    if name in {each.name for each in CONSTRUCTIONS}:
        assert re.search(rf" {name}\b", expected)


def test_each_construction_has_a_snapshot_and_a_row_that_names_its_file():
    rows = [line for line in PAGE.splitlines() if line.startswith("|")]
    assert {each.name for each in CONSTRUCTIONS} <= {name for name, *_ in BLOCKS}
    for each in CONSTRUCTIONS:
        file = f"`lower/{each.build.__module__.rpartition('.')[2]}.py`"
        assert any(f"`{each.name}`" in row and file in row for row in rows), each.name
    for file in re.findall(r"`(\w+/\w+\.py)`", PAGE):
        assert (Path(strategy.__file__).parents[1] / file).exists(), file


if __name__ == "__main__":
    blocks = (
        f"==== {name}{how}\n{text}----\n{snapshot(*program_and_options(how, text))}\n" for name, how, text, _ in BLOCKS
    )
    SNAPSHOTS.write_text("\n".join(blocks), "utf-8")
