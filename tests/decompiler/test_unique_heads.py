"""Models whose heads take one position."""

import random

import numpy as np
import pytest

import rasp
from rasp.shell.cli import main
from tests.decompiler.checks import assert_agrees, edited, textbook
from tests.decompiler.long_run import MAKERS
from tests.proofs.test_compiled_weights import BRASP, EXAMPLES
from tests.proofs.test_weights_machine import contains_a
from tests.support.random_programs import random_program


@pytest.mark.parametrize("path", [path for path in BRASP if path.stem not in ("d4", "d12")], ids=lambda path: path.stem)
def test_a_brasp_example_comes_back(path):
    program = rasp.load(path)
    back = rasp.decompile(program.compile())
    assert (back.info.dialect, back._built.max_len) == ("brasp", None)
    assert rasp.verify(program, back).proved


def test_random_programs_come_back():
    for seed in range(3):
        model = rasp.parse(random_program(random.Random(seed), "brasp")).compile()
        assert rasp.verify(rasp.decompile(model), model).proved


def test_dense_weights_are_read_wherever_verify_decides_them():
    """They have start tokens under every mask, periodic features, and all kinds of output."""
    read = 0
    for seed in range(10):
        model = MAKERS["dense, unique"](seed)
        if rasp.verify(model, model, search_length=1, max_states=300).proved:
            assert_agrees(rasp.decompile(model), model, np.random.default_rng(seed))
            read += 1
    assert read >= 3


def test_an_edited_model_gives_its_own_program():
    program, rng = rasp.load(EXAMPLES / "dyck_depth2.rasp"), np.random.default_rng(0)
    model, verdicts = program.compile(), set()
    for _ in range(5):
        altered = edited(model, rng, [1, -1, 0.5])
        back = rasp.decompile(altered)
        assert_agrees(back, altered, rng)
        verdicts.add(rasp.verify(back, program).proved)
    assert verdicts == {True, False}


def test_the_stored_source_and_labels_are_not_read():
    lying = contains_a(source='@alphabet "a", "b"\ny(i) := Q_b(i)', output="y", residual=list("wxyz"))
    assert rasp.decompile(lying).source == rasp.decompile(contains_a()).source
    assert "output(i) := exists [j <= i] Q_a(j)" in rasp.decompile(lying).source


@pytest.mark.parametrize(
    "tokens", [['"', "\\", "#"], ["-", "--", "a b"], [0, 1, 2], ["é", "\n", "i"], [0.5, True, "x"]]
)
def test_awkward_tokens(tokens):
    model = rasp.parse('y(i) := rightmost [j < i] tokens(j) : "none"').compile(alphabet=tokens)
    back = rasp.decompile(model)
    assert list(map(repr, back.alphabet)) == list(map(repr, model.alphabet))
    assert back.run(tokens * 2).tolist() == textbook(model, tokens * 2)


def test_a_decoder_generates_the_same():
    model = rasp.parse("""
        @alphabet "a", "b", 1, "E"
        @halt "E"
        before(i) := rightmost [j < i] tokens(j) : "a"
        n(i) := "E" if Q_1(i) else 1 if before(i) == "b" else "b"
        @next n
        y(i) := exists [j < i] Q_a(j)
    """).compile()
    back = rasp.decompile(model)
    assert rasp.verify(back, model).proved
    assert back.generate("aa") == model.generate("aa") == ["b", "b", 1, "E"]


def decoder(labels, halt):
    """It gives the first label until it has seen an a, then the second, and never the third."""
    readouts = {"output": {"kind": "boolean"}, "next": {"kind": "symbol", "labels": list(labels)}}
    tensors = {"readouts.next.W": np.outer([0, 0, 1, 0], [0, 2, 0]), "readouts.next.b": [1, 0, 0]}
    return contains_a(tensors=tensors, readouts=readouts, halt=list(halt))


@pytest.mark.parametrize(
    ("labels", "halt", "message"), [("azb", "b", 'may give as its next token "z"'), ("abz", "z", 'halts on "z"')]
)
def test_a_token_outside_the_alphabet_is_blamed_on_the_model(labels, halt, message):
    with pytest.raises(rasp.RaspError, match=f"read off this model: it {message}, which is not in its") as caught:
        rasp.decompile(decoder(labels, halt))
    assert caught.value.line is None


def test_a_stray_label_that_is_never_given_does_no_harm():
    assert rasp.decompile(decoder("abz", "b")).generate("b") == ["a", "b"]


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (
            contains_a(tensors={"final_norm.gain": [1] * 4, "final_norm.bias": [0] * 4}, format=2, norm_eps=0),
            "layer norm",
        ),
        (contains_a("softmax"), "not its best"),
        (contains_a(tensors={"embed.table": np.zeros((9, 4))}), "table by position"),
        (contains_a(tensors={"readouts.output.W": [[0.1], [0.2], [0.3], [0]], "readouts.output.b": [-0.6]}), "rounded"),
        (contains_a(tensors={"layers.0.heads.0.W_O": [[0, 0, 1, 1e308]]}), "overflow"),
        ("model.safetensors", "takes a model, not str"),
        (rasp.parse("y(i) := Q_a(i)"), "takes a model, not Program"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_its_reason(model, reason):
    with pytest.raises(rasp.RaspError, match=reason):
        rasp.decompile(model)


def test_a_model_is_a_language():
    even = rasp.load(EXAMPLES / "languages/aa.rasp")
    found = rasp.classify(even.compile())
    assert (found.star_free, found.ac0) == (False, True)
    assert rasp.verify(rasp.synthesize(even.compile("softmax")), even).proved


def test_the_commands_take_a_model_file(tmp_path, capsys):
    model, back = str(tmp_path / "m.safetensors"), str(tmp_path / "back.rasp")
    contains_a().save(model)
    assert main(["decompile", model, "-o", back]) == 0
    assert rasp.verify(rasp.load(back), rasp.regex(".*a.*", "ab")).proved
    assert main(["dfa", model]) == 0
    assert "2 states" in capsys.readouterr().out
    assert main(["decompile", back]) != 0
    assert "takes a model file" in capsys.readouterr().err
