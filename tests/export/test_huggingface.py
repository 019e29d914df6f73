import json
import os
import subprocess
import sys

import numpy as np
import pytest

import rasp
from rasp.model import Model
from rasp.transformer.weights import Weights
from tests.export.models import (
    EXAMPLES,
    LONG,
    ODD_TEXT,
    ROOT,
    TURING,
    VARIANTS,
    assert_same,
    echo,
    example,
    text,
    words,
)
from tests.support.extras import require
from tests.transformer.models import PAST, random_model

torch, transformers = require("torch"), require("transformers")

LOOK_AHEAD = {"histogram.rasp", "reverse.rasp", "sort.rasp", "languages/tomita3.rasp"}
CAUSAL = [name for name in EXAMPLES if name not in LOOK_AHEAD and not name.startswith("classic/")]

WITHOUT_RASP = """
import json, sys
sys.modules["rasp"] = None
from transformers import AutoModelForCausalLM, AutoTokenizer
for folder in sys.argv[1:]:
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder)
    output = model.generate(**tokenizer("^", return_tensors="pt"))
    print(json.dumps([type(model).__name__, tokenizer.decode(output[0], skip_special_tokens=True)]))
"""


def loaded(model, folder, attention=None, **options):
    model.export(folder, to="huggingface", **options)
    checkpoint = transformers.AutoModelForCausalLM.from_pretrained(folder, attn_implementation=attention)
    return transformers.AutoTokenizer.from_pretrained(folder), checkpoint


def compare(model, folder, longest, output=None, attention=None):
    tokenizer, checkpoint = loaded(
        model, folder, attention, output=output, max_len=min(longest, model.max_len or longest)
    )
    readout = checkpoint.config.rasp["readout"]
    for batch in words(model, longest):
        inputs = tokenizer(
            [text(model, word) for word in batch], return_tensors="pt", padding=True, padding_side="right"
        )
        with torch.no_grad():
            logits = checkpoint(**inputs).logits[:, int(tokenizer.bos_token is not None) :].numpy()
        tokens = np.array([tokenizer.convert_ids_to_tokens(row) for row in logits.argmax(-1).tolist()], object)
        if readout["kind"] == "symbol":
            values = np.vectorize({str(label): label for label in readout["labels"]}.get, [object])(tokens)
        elif readout["kind"] == "boolean":
            values = tokens == "<true>"
        else:
            values = logits[..., tokenizer.convert_tokens_to_ids("<value>")]
        assert_same(model, batch, np.rint(values) if readout["kind"] == "integer" else values, output)


def test_a_turing_machine_runs_to_its_halt_without_rasp(tmp_path):
    models = {dtype: rasp.load(TURING).compile(attention="softmax", dtype=dtype) for dtype in ("float64", "float32")}
    for dtype, model in models.items():
        model.export(tmp_path / dtype, to="huggingface")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache"), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-I", "-c", WITHOUT_RASP, *models]
    done = subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    steps = rasp.load(TURING).generate(["^"])
    assert len(steps) == 107 < models["float64"].max_len
    assert list(map(json.loads, done.stdout.splitlines())) == [
        ["GPT2LMHeadModel", " ".join(["^", *steps][: model.max_len])] for model in models.values()
    ]


@pytest.mark.parametrize(("name", "dtype"), [(name, dtype) for name, dtype in VARIANTS if name in CAUSAL])
def test_examples(name, dtype, tmp_path):
    model = example(name, "softmax", dtype)
    for output in ["output", "next"] if name.startswith("decoders/") else ["output"]:
        compare(model, tmp_path, LONG, output)


@pytest.mark.parametrize("name", sorted(set(EXAMPLES) - set(CAUSAL)))
def test_the_other_examples_look_ahead(name, tmp_path):
    with pytest.raises(rasp.RaspError, match="looks ahead"):
        example(name, "softmax").export(tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "attention"), [("dyck2.rasp", "sdpa"), ("majority.rasp", "eager"), ("recall.rasp", "eager")]
)
def test_a_word_longer_than_gpt2s_usual_context(name, attention, tmp_path):
    compare(example(name, "softmax"), tmp_path, 1100, attention=attention)


@pytest.mark.parametrize("seed", range(12))
def test_random_weights(seed, tmp_path):
    kind = ("real", "symbol", "boolean", "integer")[seed % 4]
    compare(random_model(seed, PAST, ["softmax"], kind, layers=1), tmp_path, 60, "output")


def test_the_layer_norms_change_no_bit(tmp_path):
    model = example("dyck2.rasp", "softmax")
    tokenizer, checkpoint = loaded(model, tmp_path, max_len=400)
    unchanged = []
    for module in checkpoint.modules():
        if isinstance(module, torch.nn.LayerNorm):
            module.register_forward_hook(lambda _, inputs, output: unchanged.append(torch.equal(inputs[0], output)))
    checkpoint(**tokenizer("([" * 100 + "])" * 100, return_tensors="pt"))
    assert unchanged == [True] * (2 * checkpoint.config.n_layer + 1)


def test_a_deep_decoder_shares_places_and_is_stored_in_narrow_types(tmp_path):
    model, prompt = rasp.load(ROOT / "examples/raspl/copy.rasp").compile("softmax", 32), "Scab>"
    tokenizer, checkpoint = loaded(model, tmp_path)
    output = checkpoint.generate(**tokenizer(prompt, return_tensors="pt"))
    assert tokenizer.decode(output[0], skip_special_tokens=True) == prompt + "cabE"
    assert {parameter.dtype for parameter in checkpoint.parameters()} == {torch.float64}
    places = checkpoint.config.rasp["places"]
    assert len(places) == len(checkpoint.config.rasp["residual"]) > len(set(places))
    assert (tmp_path / "model.safetensors").stat().st_size < 4 * checkpoint.num_parameters()


@pytest.mark.parametrize("name", ["dyck2.rasp", "recall.rasp", "decoders/busy_beaver2.rasp"])
def test_sharing_places_changes_no_output(name, tmp_path, monkeypatch):
    monkeypatch.setattr("rasp.export.gpt2._SMALL", 0)
    compare(example(name, "softmax"), tmp_path, 40, "output")


def test_a_batch_of_prompts_generates_under_a_strict_mask(tmp_path):
    source = """
        @alphabet "a", "b", "."
        @next step
        @halt "."
        before(i) := rightmost [j < i] tokens(j) : "b"
        step(i) := "." if i >= 9 else before(i)
    """
    model, prompts = rasp.parse(source).compile(attention="softmax"), ["a", "aab", "bbbab"]
    assert "j<i" in [head.mask for layer in model._weights.layers for head in layer.heads]
    tokenizer, checkpoint = loaded(model, tmp_path)
    output = checkpoint.generate(**tokenizer(prompts, return_tensors="pt", padding=True))
    expected = [prompt + "".join(model.generate(prompt)) for prompt in prompts]
    assert tokenizer.batch_decode(output, skip_special_tokens=True) == expected


@pytest.mark.parametrize("alphabet", ODD_TEXT)
def test_odd_tokens(alphabet, tmp_path):
    model = echo(alphabet)
    compare(model, tmp_path, 30, "next")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    written = text(model, alphabet)
    assert tokenizer(written).input_ids == [len(alphabet), *range(len(alphabet))]
    assert tokenizer.decode(tokenizer(written).input_ids, skip_special_tokens=True) == written


def test_the_tokenizer_skips_stray_spaces_and_refuses_other_text(tmp_path):
    tokenizer, _ = loaded(echo(["a", "b"]), tmp_path)
    assert tokenizer(" a\u00a0b\r\n\x1c").input_ids == tokenizer("ab").input_ids
    with pytest.raises(Exception, match="vocabulary"):
        tokenizer("abc")


def test_tokens_that_no_tokenizer_holds_are_refused(tmp_path):
    with pytest.raises(rasp.RaspError, match="valid Unicode"):
        echo(["\ud800"]).export(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_logits_that_generate_would_round_together_are_refused(tmp_path):
    model = echo(["a", "b"])
    with pytest.raises(rasp.RaspError, match="cannot hold this model exactly"):
        model.with_tensors({"readouts.next.b": [2.0**30, 2.0**30]}).export(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_model_with_no_bits_to_spare_is_refused_and_a_shorter_one_is_held(tmp_path):
    program = rasp.parse("""
        @alphabet "a", "b", "c"
        seen(i) := exists [j <= i] (tokens(j) == "a")
        last(i) := rightmost [j < i, seen(j) and tokens(j) != "c"] tokens(j) : "c"
    """)
    with pytest.raises(rasp.RaspError, match="(?s)cannot hold this model exactly.*small max_len"):
        program.compile(attention="softmax").export(tmp_path)
    compare(program.compile(attention="softmax", max_len=1024), tmp_path, 1024, attention="eager")


def test_labels_that_print_alike_are_refused(tmp_path):
    weights = echo(["a", "b"])._weights
    model = Model(
        Weights(weights.header | {"readouts": {"output": {"kind": "symbol", "labels": [1, "1"]}}}, weights.tensors)
    )
    with pytest.raises(rasp.RaspError, match="print alike"):
        model.export(tmp_path / "model")


def test_other_files_in_the_folder_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    echo(["a", "b"]).export(tmp_path)
    tokenizer, checkpoint = loaded(echo(["x", "y", "z"]), tmp_path)
    assert tokenizer("z").input_ids == [3, 2] and checkpoint.config.vocab_size == 5
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert len({file.stat().st_mode for file in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize(
    ("name", "content"), [("config.json", '{"mine": 1}'), ("config.json", "[1"), ("model.safetensors", "mine")]
)
def test_a_file_that_is_no_earlier_export_is_not_replaced(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(rasp.RaspError, match=f"would overwrite {name}"):
        echo(["a"]).export(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == [content]


@pytest.mark.parametrize("exists", [False, True])
def test_a_failed_write_changes_nothing(exists, tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    def contents():
        return {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}

    if exists:
        echo(["a"]).export(tmp_path / "model")
    before = contents()
    monkeypatch.setattr(transformers.PreTrainedTokenizerFast, "save_pretrained", full)
    with pytest.raises(rasp.RaspError, match="No space left"):
        echo(["a", "b"]).export(tmp_path / "model")
    assert contents() == before


@pytest.mark.parametrize(("name", "cause"), [("file", "is a folder"), ("missing/model", "No such file")])
def test_a_bad_path(name, cause, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(rasp.RaspError, match=cause):
        echo(["a"]).export(tmp_path / name)


def test_a_pipeline_is_greedy_even_where_the_logits_are_close(tmp_path):
    echo(["a", "b"]).with_tensors({}, max_len=40).export(tmp_path)
    pipeline = transformers.pipeline("text-generation", str(tmp_path))
    assert pipeline("ab")[0]["generated_text"] == "a" + "b" * 39
    assert "before the edit" in pipeline.model.config.rasp["caveat"]


def test_a_transformers_that_would_give_other_answers_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules["transformers"], "__version__", "5.3.0")
    with pytest.raises(rasp.RaspError, match="5.4 or later"):
        echo(["a"]).export(tmp_path)
