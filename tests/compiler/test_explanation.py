import random
import subprocess
import sys
from contextlib import suppress

import numpy as np

import rasp
from tests.support.random_programs import random_program

SOURCE = """@alphabet "a", "b"
lead(i) := count [j <= i] Q_a(j) - count [j <= i] Q_b(j)
ahead(i) := lead(i) > 0
unused(i) := exists [j > i] Q_b(j)
was_ahead(i) := rightmost [j < i] ahead(j) : False
"""


def test_each_head_names_the_lines_that_it_serves():
    layers = rasp.parse(SOURCE).compile()._weights.header["explanation"]["layers"]
    heads = [{(use["name"], use["line"]) for use in head} for layer in layers for head in layer["heads"]]
    assert heads == [{("lead", 2), ("ahead", 3)}, {("was_ahead", 5)}]


def test_a_dimension_that_bears_a_name_holds_that_sequence():
    checked = 0
    for seed in range(80):
        rng = random.Random(seed)
        program = rasp.parse(random_program(rng, ["brasp", "crasp", "rasp", "classic"][seed % 4]))
        word = rng.choices(program.alphabet, k=8)
        with suppress(rasp.RaspError):
            model = program.compile(max_len=8)
            final = model.forward(word).residual[-1][-len(word) :]
            for column, label in enumerate(model._weights.header["residual"]):
                if label in program._built.sequences:
                    assert np.allclose(final[:, column], program.run(word, output=label).astype(float)), (seed, label)
                    checked += 1
    assert checked >= 40


def test_every_process_writes_the_same_file(tmp_path):
    script = "import rasp, sys; rasp.load('examples/dyck2.rasp').compile().save(sys.argv[1])"
    paths = [tmp_path / f"{seed}.safetensors" for seed in "12"]
    for path in paths:
        subprocess.run([sys.executable, "-c", script, path], env={"PYTHONHASHSEED": path.stem}, check=True)
    assert paths[0].read_bytes() == paths[1].read_bytes()
