import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import rasp
from tests.support.extras import require

SCRIPT = Path(__file__).parents[2] / "examples/precision.py"


def measured(*options):
    table = subprocess.check_output([sys.executable, SCRIPT, *options], text=True)
    return {line[:20].strip(): list(map(int, line[20:].split())) for line in table.splitlines()}


def test_hard_attention_needs_no_more_bits_and_counting_one_more_per_doubling():
    assert measured("--longest", "64") == {
        "tokens": [4, 8, 16, 32, 64],
        "depth-2 Dyck (brasp)": [0, 0, 0, 0, 0],
        "majority": [2, 3, 4, 5, 6],
        "Dyck-1": [2, 3, 4, 5, 6],
    }


def test_integer_bits_count_towards_the_total():
    least_bits = runpy.run_path(SCRIPT)["least_bits"]
    brackets, reverse = (rasp.load(SCRIPT.with_name(name)) for name in ("dyck_depth2.rasp", "reverse.rasp"))
    assert 1 < least_bits(brackets, 4, total=True) == least_bits(brackets, 32, total=True)
    assert least_bits(reverse, 32, total=True) >= 1 + least_bits(reverse, 32, total=False) + 5


def test_the_plot_names_each_program(tmp_path):
    require("matplotlib")
    names = set(measured("--longest", "8", "--plot", tmp_path / "plot.svg"))
    assert names <= set(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
