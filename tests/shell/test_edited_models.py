"""Wherever a model without a guarantee is shown, it says so."""

import re

import pytest

import rasp

BEFORE = "labels describe the weights before the edit"


@pytest.fixture
def edited():
    model = rasp.load("parity.rasp").compile()
    model.save("compiled.safetensors")
    edited = model.with_tensors({"embed.W_E": model.tensors["embed.W_E"] + 1e-300})
    edited.save("edited.safetensors")
    return edited


@pytest.mark.parametrize(
    "command",
    [
        "run MODEL 1",
        "run MODEL 1 --trace",
        "generate MODEL 1",
        "draw MODEL 1",
        "draw MODEL 1 --format svg",
        "draw parity.rasp 1 --model MODEL",
    ],
)
def test_each_command_gives_the_caveat(cli, edited, command):
    def shown(name):
        result = cli(*command.replace("MODEL", f"{name}.safetensors").split())
        assert result.status == 0
        return " ".join(re.sub(r"</?text[^>]*>", "", result.out + result.err).split())

    assert BEFORE in shown("edited") and "guaranteed" not in shown("edited")
    assert BEFORE not in shown("compiled")


@pytest.mark.parametrize("command", ["run", "generate"])
def test_json_gives_the_caveat(cli, edited, command):
    (record,) = cli(command, "edited.safetensors", "1", "--json").records
    assert record["guaranteed"] is False and BEFORE in record["caveat"]
    (record,) = cli(command, "compiled.safetensors", "1", "--json").records
    assert not {"guaranteed", "caveat"} & record.keys()


def test_a_notebook_gives_the_caveat(edited):
    assert BEFORE in edited._repr_html_()
    assert BEFORE not in rasp.load_model("compiled.safetensors")._repr_html_()


def test_integer_bits_saturate_and_are_labelled(cli):
    rasp.parse('@alphabet "a"\ny = indices').compile().save("m.safetensors")
    result = cli("run", "m.safetensors", "a" * 9, "--integer-bits", 2, "--json")
    (record,) = result.records
    assert (record["integer_bits"], record["guaranteed"], max(record["output"])) == (2, False, 4)
    assert "2 integer bits: outside the model's guarantee" in result.err
    assert "--integer-bits rounds a model's" in cli("run", "dyck1.rasp", "()", "--integer-bits", 2).err


def test_the_page_and_the_notebook_describe_a_decoder_as_check_does(cli):
    (info,) = cli("check", "parity.rasp", "--json").records
    assert (info["dialect"], info["depth"]) == ("rasp", 2)
    assert " · rasp · depth 2 · " in cli("draw", "parity.rasp", "1 0").out
    assert ": rasp, depth 2" in rasp.load("parity.rasp")._repr_html_()
