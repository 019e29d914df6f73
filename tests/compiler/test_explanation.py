import subprocess
import sys

import rasp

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


def test_a_head_does_not_serve_a_line_that_is_left_out():
    source = '@alphabet "a", "b"\nunused(i) := count [j <= i] Q_b(j) > 3\ny(i) := 2 * count [j <= i] Q_b(j)'
    layers = rasp.parse(source).compile().explanation["layers"]
    assert {(use["name"], use["line"]) for layer in layers for head in layer["heads"] for use in head} == {("y", 3)}


def test_a_head_serves_a_line_that_is_read_through_its_negation():
    source = '@alphabet "a", "b"\nok(i) := forall [j < i] Q_b(j)\ny(i) := Q_a(i) and not ok(i)'
    [head] = rasp.parse(source).compile().explanation["layers"][0]["heads"]
    assert [(use["name"], use["line"]) for use in head] == [("ok", 2)]


def test_every_process_writes_the_same_file(tmp_path):
    script = "import rasp, sys; rasp.load('examples/dyck2.rasp').compile().save(sys.argv[1])"
    paths = [tmp_path / f"{seed}.safetensors" for seed in "12"]
    for path in paths:
        subprocess.run([sys.executable, "-c", script, path], env={"PYTHONHASHSEED": path.stem}, check=True)
    assert paths[0].read_bytes() == paths[1].read_bytes()
