"""A formula is read back by the readers, which know nothing of programs, and is then proved equal to its program."""

import random
import warnings

import pytest

import rasp
from rasp.shell.cli import main
from tests.proofs.test_compiled_weights import BRASP, EXAMPLES
from tests.support.random_programs import random_program

MASKS = ["True", "j < i", "j <= i", "j > i", "j >= i"]


def assert_round_trips(program, alphabet=None, longest=1500):
    """Returns whether the formulas were short enough to be read back quickly."""
    dfa, logic = program.to_dfa(alphabet=alphabet), program.to_logic(alphabet=alphabet)
    if len(logic) > longest:
        return False
    assert rasp.verify(rasp.logic(logic, dfa.alphabet), dfa).proved, logic
    if "periodic" not in program.info.options:
        with warnings.catch_warnings(action="error"):
            back = rasp.parse(rasp.ltl(program.to_ltl(alphabet=alphabet), dfa.alphabet, at="last"))
        assert rasp.verify(back, dfa).proved, program.to_ltl(alphabet=alphabet)
    return True


@pytest.mark.parametrize("path", BRASP, ids=lambda path: path.stem)
def test_every_brasp_example(path):
    program = rasp.load(path)
    if reason := {"recall": "not Boolean", "d12": "longer than"}.get(path.stem):
        with pytest.raises(rasp.RaspError, match=reason):
            program.to_ltl()
    else:
        assert assert_round_trips(program, longest=10**6)


def test_random_programs():
    programs = (rasp.parse(random_program(random.Random(seed), "brasp")) for seed in range(8))
    recognisers = [program for program in programs if program._runner.gives_verdict]
    assert sum(map(assert_round_trips, recognisers)) >= 2


@pytest.mark.parametrize("reducer", ["leftmost", "rightmost"])
@pytest.mark.parametrize("mask", MASKS)
def test_every_attention_at_an_inner_position(reducer, mask):
    """The verdict is what the attention gives at the last `c`."""
    assert assert_round_trips(
        rasp.parse(f"""
        @alphabet "a", "b", "c"
        x(i) := {reducer} [{mask}, not Q_c(j) or Q_a(i)] Q_a(j) : exists [j > i] Q_b(j)
        z(i) := {reducer} [{mask}, not Q_b(j)] Q_a(j) : False
        y(i) := rightmost [j <= i, Q_c(j)] x(j) != z(j) : False
        """)
    )


@pytest.mark.parametrize(
    "body",
    [
        '{"a": True, "b": False}[tokens(i)]',
        'not {"a": True, "b": False}[tokens(i)]',
        'not exists [j < i] {"a": True, "b": False}[tokens(j)]',
        'not rightmost [j < i] {"a": True, "b": False}[tokens(j)] : False',
        '(1 if Q_a(i) else "b") != 7',
    ],
)
def test_a_fault_is_no_acceptance(body):
    assert assert_round_trips(rasp.parse(f"y(i) := {body}"), "abc")


@pytest.mark.parametrize(
    "tokens",
    [["(", ")", " "], ['"', "'", "#"], ["true", "or", "last"], ["X", "Q_a", "not"], [0, 1, 2.5], ["é", "\\", "$"]],
)
def test_awkward_tokens(tokens):
    assert assert_round_trips(rasp.parse("y(i) := exists [j < i] (tokens(j) == tokens(i))"), tokens)


def test_the_text_is_what_a_person_would_write():
    program = rasp.parse('@alphabet "a", "b"\ny(i) := Q_b(i) and not exists [j < i] Q_b(j)')
    assert program.to_ltl() == "b & !Y O b"


def test_a_long_chain_needs_no_recursion():
    lines = [f"x{k + 1}(i) := not exists [j < i] x{k}(j)" for k in range(340)]
    assert rasp.parse("\n".join(["x0(i) := Q_a(i)", *lines])).to_ltl(alphabet="ab") == "!Y O " * 340 + "a"


DOUBLING = "x0(i) := Q_a(i)\n" + "\n".join(
    f"x{k + 1}(i) := (exists [j < i] x{k}(j)) != exists [j > i] x{k}(j)" for k in range(40)
)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("y(i) := i % 2 == 0", "periodic"),
        ("y(i) := count [j <= i] Q_a(j) > 1", "only a brasp program"),
        (DOUBLING, "longer than 1,000,000 characters"),
        ("@halt 'b'\nn(i) := 'b'\n@next n\ny(i) := Q_a(i)", "decoder"),
    ],
    ids=["periodic", "crasp", "too long", "decoder"],
)
def test_a_refusal_gives_its_reason(source, reason):
    with pytest.raises(rasp.RaspError, match=reason):
        rasp.parse(f'@alphabet "a", "b"\n{source}').to_ltl()


def test_a_huge_modulus_is_refused():
    with pytest.raises(rasp.RaspError, match="too many cases"):
        rasp.parse("y(i) := i % 10000000 == 0").to_logic(alphabet="a")


def test_the_command_writes_what_the_others_read(tmp_path, capsys):
    program, model = str(EXAMPLES / "languages/tomita4.rasp"), str(tmp_path / "m.safetensors")
    rasp.load(program).compile().save(model)
    for source, name, options in [(program, "f.ltl", ["--at", "last"]), (model, "f.fo", [])]:
        assert main(["convert", source, "-o", str(tmp_path / name)]) == 0
        assert main(["verify", str(tmp_path / name), program, *options]) == 0
        assert "proved" in capsys.readouterr().out
    assert main(["convert", "(ab)*", "--to", "logic"]) == 0
    assert rasp.logic(capsys.readouterr().out, "ab") == rasp.regex("(ab)*").to_dfa()
    assert main(["convert", program]) != 0
    assert "--to ltl" in capsys.readouterr().err
