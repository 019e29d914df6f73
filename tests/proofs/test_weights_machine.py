import numpy as np
import pytest

from rasp import RaspError, regex, verify
from rasp.automata.tables import Undecided
from rasp.model import Model
from rasp.proofs.finite_state.weights_machine import weights_machine
from rasp.proofs.work_budget import WorkBudget
from rasp.transformer.weights import Weights
from tests.support import plain_forward
from tests.support.languages import values_of, words_up_to

WIDTH = 4


def random_weights(rng, pool):
    def tensor(*shape):
        return rng.choice(pool, shape) * (rng.random(shape) < 0.5)

    kind = rng.choice(["boolean", "integer", "symbol"]).item()
    classes = 3 if kind == "symbol" else 1
    header = {
        "format": 1,
        "alphabet": ["a", "b"],
        "bos": bool(rng.integers(2)),
        "max_len": None,
        "positions": [{"mod": 2, "rest": 1}, {"power": 0}, {"mod": 3, "rest": 0}][: rng.integers(4)],
        "layers": [],
        "readouts": {"output": {"kind": kind} | ({"labels": ["x", "y", "z"]} if kind == "symbol" else {})},
    }
    shapes = {"embed.W_E": (2 + header["bos"], WIDTH), "readouts.output.W": (WIDTH, classes)}
    shapes["readouts.output.b"] = (classes,)
    if header["positions"]:
        shapes["embed.W_pos"] = (len(header["positions"]), WIDTH)
    for layer in range(2):
        header["layers"].append([])
        for head in range(rng.integers(3 - layer)):
            mask, weighting = rng.choice(list(plain_forward.MASKS)), rng.choice(["leftmost", "rightmost"])
            header["layers"][-1].append({"mask": mask.item(), "weighting": weighting.item()})
            parts = {"Q": (WIDTH, 2), "K": (WIDTH, 2), "V": (WIDTH, 2), "O": (2, WIDTH)}
            shapes |= {f"layers.{layer}.heads.{head}.W_{part}": shape for part, shape in parts.items()}
        if rng.integers(3):
            parts = {"W_in": (WIDTH, 3), "b_in": (3,), "W_out": (3, WIDTH), "b_out": (WIDTH,)}
            shapes |= {f"layers.{layer}.ffn.{part}": shape for part, shape in parts.items()}
    dtype = rng.choice(["float32", "float64"])
    return Weights(header, {name: tensor(*shape).astype(dtype) for name, shape in shapes.items()})


@pytest.mark.parametrize(("pool", "least"), [([1, -1, 2, 0.5], 32), ([1, -1, 1, -1, 1, 2, 0.1, -0.3], 8)])
@pytest.mark.usefixtures("splitting")
def test_random_weights_against_the_textbook_pass(pool, least):
    decided = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        weights = random_weights(rng, pool)
        try:
            machine = weights_machine(weights, weights.readouts["output"], [0, 1], WorkBudget(500))
        except Undecided:
            continue
        decided += 1
        for word in words_up_to("ab", 3) + ["".join(rng.choice(["a", "b"], 12)) for _ in range(10)]:
            expected = plain_forward.run((weights.header, weights.tensors), word)
            assert values_of(machine, list(map("ab".index, word))) == expected
    assert decided >= least


def contains_a(weighting="rightmost", tensors=(), **header):
    """The dimensions are: a, the constant 1, a was seen, and one that nothing reads."""
    unit = np.eye(4)
    header = {
        "format": 1,
        "alphabet": ["a", "b"],
        "bos": False,
        "max_len": None,
        "positions": [],
        "layers": [[{"mask": "j<=i", "weighting": weighting}]],
        "readouts": {"output": {"kind": "boolean"}},
    } | header
    head = {"Q": unit[:, [1]], "K": unit[:, [0]], "V": unit[:, [0]], "O": unit[[2]]}
    given = {"embed.W_E": [[1, 1, 0, 0], [0, 1, 0, 0]], "readouts.output.W": unit[:, [2]], "readouts.output.b": [-0.5]}
    given |= {f"layers.0.heads.0.W_{part}": tensor for part, tensor in head.items()}
    return Model(Weights(header, {name: np.array(tensor, float) for name, tensor in (given | dict(tensors)).items()}))


CONTAINS_A = regex(".*a.*", "ab")


def test_the_stored_source_is_not_believed():
    model = contains_a(source='@alphabet "a", "b"\ny(i) := Q_b(i)', output="y")
    assert verify(model, CONTAINS_A).proved


def test_rounding_that_cannot_matter_is_no_obstacle():
    assert verify(contains_a(tensors={"readouts.output.W": [[0.1], [0.1], [0.7], [0]]}), CONTAINS_A).proved


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (contains_a("average"), "no max_len"),
        (contains_a(positions=[{"power": 1}], tensors={"embed.W_pos": [[0, 0, 0, 1]]}), "no max_len"),
        (contains_a(tensors={"embed.table": np.zeros((9, 4))}), "not periodic"),
        (contains_a(tensors={"readouts.output.W": [[0.1], [0.2], [0.3], [0]], "readouts.output.b": [-0.6]}), "rounded"),
        (contains_a(tensors={"layers.0.heads.0.W_O": [[0, 0, 1, 1e308]]}), "overflow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_decided_is_never_proved(model, reason):
    result = verify(model, model, search_length=8)
    assert (result.equal, result.proved) == (True, False)
    assert reason in result.reason
    assert "proved" not in str(result)


def test_a_head_that_nothing_reads_may_overflow_as_it_adds_up():
    tensors = {"layers.0.heads.0.W_V": [[1e306], [0], [0], [0]], "layers.0.heads.0.W_O": [[0, 0, 0, 1]]}
    tensors["readouts.output.W"] = [[1], [0], [0], [0]]
    short, long = (contains_a("average", tensors, max_len=length) for length in (10, 400))
    with np.errstate(all="ignore"), pytest.raises(RaspError, match="overflow"):
        long.run("a" * 400)
    assert [verify(model, regex(".*a", "ab"), search_length=4).proved for model in (short, long)] == [True, False]


@pytest.mark.parametrize(
    ("feature", "pattern"), [({"mod": 2.0, "rest": 1.0}, ".*a.*|(bb)+"), ({"power": 0, "mod": "unread"}, ".+")]
)
def test_a_feature_has_the_period_that_the_forward_pass_gives_it(feature, pattern):
    model = contains_a(positions=[feature], tensors={"embed.W_pos": [[0, 0, 1, 0]]})
    assert verify(model, regex(pattern, "ab")).proved


def test_words_past_max_len_do_not_count():
    short = regex("b{0,5}a.*|.*a.{0,9}", "ab")
    assert len(verify(contains_a(max_len=17), short).counterexample) == 17
    result = verify(contains_a(max_len=16), short)
    assert result.proved
    assert "up to the model's max_len of 16" in str(result)


def test_a_layer_norm_is_not_overlooked():
    norm = {"final_norm.gain": np.zeros(4), "final_norm.bias": np.zeros(4)}
    assert verify(contains_a(tensors=norm, format=2, norm_eps=1e-5), CONTAINS_A).counterexample == ["a"]
