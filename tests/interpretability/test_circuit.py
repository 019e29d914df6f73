"""Edges and locations are ground truth: every intervention on them gives what the program says."""

import json
import random
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import rasp
from rasp.graph.nodes import Const, walk
from rasp.runners import runner_of
from tests.interpretability.interventions import model_with_swap, program_with_swap, run_by_parts, with_only
from tests.support.extras import require_program

EXAMPLES = Path(__file__).parents[2] / "examples"
PATHS = [
    *sorted(EXAMPLES.glob("*.rasp")),
    *sorted(EXAMPLES.glob("languages/*.rasp")),
    EXAMPLES / "decoders/parity.rasp",
]
LENGTH = 8


@cache
def realistic(name, **options):
    program = rasp.load(EXAMPLES / name)
    return program, program.compile(style="realistic", max_len=LENGTH, **options)


def pairs(model, count):
    rng = random.Random(0)
    return [[rng.choices(model.alphabet, k=LENGTH) for _ in "ab"] for _ in range(count)]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_swapping_a_location_swaps_its_sequence_and_only_the_edges_matter(path):
    program, model = realistic(path.relative_to(EXAMPLES))
    built = runner_of(program).built
    needed = set(walk(binding.node for binding in (built.output, built.next) if binding))
    names = {name for name, bound in built.sequences.items() if bound.node in needed and type(bound.node) is not Const}
    assert set(model.locations) == names
    for word, other in pairs(model, 2):
        assert with_only(model, set(model.edges), word, other) == run_by_parts(model, word)[0]
        for name, location in model.locations.items():
            wanted = program_with_swap(program, name, word, other)
            for whole in {False, ".heads." in location.part}:
                for readout, found in model_with_swap(model, name, word, other, whole).items():
                    assert all(want is None or str(want) == str(got) for want, got in zip(wanted[readout], found))


@pytest.mark.parametrize("name", ["recall", "dyck2", "sort", "reverse", "decoders/parity"])
@pytest.mark.parametrize("attention", ["hard", "softmax"])
def test_only_the_edges_of_a_minimal_model_matter(name, attention):
    model = rasp.load(EXAMPLES / f"{name}.rasp").compile(attention, LENGTH)
    assert model.locations == {} and model.noise_allowed is None
    for word, other in pairs(model, 3):
        assert with_only(model, set(model.edges), word, other) == run_by_parts(model, word)[0]


def test_the_induction_circuit_is_found_among_spare_parts_and_each_edge_into_the_answer_is_needed():
    _, model = realistic("recall.rasp", width=96, seed=1)
    key, recalled = (model.locations[name].part for name in ("key", "recalled"))
    inner = {(key, "layers.0.ffn"), ("layers.0.ffn", f"{recalled}.k"), (recalled, "layers.1.ffn")}
    inner |= {("layers.1.ffn", "output")}
    assert {edge for edge in model.edges if edge[0] != "embed"} == inner
    word, other = list("a1b2c3ab"), list("b2a3c1ca")
    answers = run_by_parts(model, word)[0]
    assert with_only(model, set(model.edges), word, other) == answers
    assert all(with_only(model, set(model.edges) - {edge}, word, other) != answers for edge in inner)


def test_edges_follow_the_weights_and_not_the_labels():
    _, model = realistic("recall.rasp")
    cut = model.with_tensors({"layers.1.heads.0.W_K": np.zeros_like(model.tensors["layers.1.heads.0.W_K"])})
    assert any(end.startswith("layers.0") for _, end in model.edges)
    assert not any(end.startswith("layers.0") or end.endswith((".q", ".k")) for _, end in cut.edges)


def test_a_location_can_be_probed_and_is_saved(tmp_path):
    program, model = realistic("dyck1.rasp")
    model.save(tmp_path / "dyck.safetensors")
    loaded = rasp.load_model(tmp_path / "dyck.safetensors")
    depth = loaded.locations["depth"]
    states = (loaded.forward("(()))(((").residual[-1][1:] @ depth.basis).argmax(1)
    assert [depth.values[state] for state in states] == program.run("(()))(((", "depth").tolist()
    assert np.allclose(depth.basis.T @ depth.basis, np.eye(len(depth.values)), atol=1e-6)
    assert (loaded.edges, loaded.noise_allowed) == (model.edges, model.noise_allowed)


def test_damaged_locations_are_named():
    weights = runner_of(realistic("recall.rasp")[1]).weights
    for entry in ({"part": "embed"}, {"part": "embed", "values": [1], "basis": [[1.0]]}):
        model = rasp.Model.from_tensors(weights.header | {"locations": {"x": entry}}, weights.tensors)
        with pytest.raises(rasp.RaspError, match="basis"):
            assert model.locations


def test_edges_are_written_as_json_and_dot(tmp_path):
    _, model = realistic("recall.rasp")
    model.save_edges(tmp_path / "edges.json")
    assert list(map(tuple, json.loads((tmp_path / "edges.json").read_text()))) == model.edges
    with pytest.raises(rasp.RaspError, match=r"\.json or \.dot"):
        model.save_edges(tmp_path / "edges.txt")
    model.save_edges(tmp_path / "edges.dot")
    drawn = subprocess.run([require_program("dot"), "-Tplain", tmp_path / "edges.dot"], capture_output=True, text=True)
    assert drawn.stdout.count("\nedge ") == len(model.edges) and "recalled" in drawn.stdout


def test_graphviz_takes_a_label_past_its_limit_on_strings(tmp_path):
    names = [f"{'x' * 200}{number}" for number in range(90)]
    source = '@alphabet "a", "b"\n' + "".join(f"{name}(i) := Q_a(i)\n" for name in names)
    rasp.parse(source).compile(style="realistic", max_len=2).save_edges(tmp_path / "edges.dot")
    drawn = subprocess.run([require_program("dot"), "-Tsvg", tmp_path / "edges.dot"], capture_output=True, text=True)
    assert all(f">{name}</text>" in drawn.stdout for name in names)
