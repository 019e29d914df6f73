"""Every notation of a language, through every command that takes one."""

import itertools
import json
import re
from pathlib import Path

import pytest

import rasp

PROVED = "proved equal at every length (compared verdicts)"
WORDS = ["".join(word) for length in range(1, 6) for word in itertools.product("ab", repeat=length)]
# One language in every notation: the words that end in b.
ENDS_IN_B = {
    "pattern": ("e.regex", "[ab]*b"),
    "ltl": ("e.ltl", "G(a -> F b)"),
    "logic": ("e.fo", "forall x. Q_a(x) -> exists y. x < y and Q_b(y)"),
    "program": ("e.rasp", '@alphabet "a", "b"\ny(i) := Q_b(i)'),
    "automaton": ("e.json", rasp.regex("[ab]*b", "ab").to_dfa().to_json()),
}
JFLAP = """<structure><type>fa</type><automaton>
<state id="0"><initial/></state><state id="1"><final/></state>
<transition><from>0</from><to>0</to><read>a</read></transition>
<transition><from>0</from><to>0</to><read>b</read></transition>
<transition><from>0</from><to>1</to><read>b</read></transition>
</automaton></structure>"""
SPELLINGS = [
    *([f"--{notation}", text] for notation, (_, text) in ENDS_IN_B.items()),
    *([name] for name, _ in ENDS_IN_B.values()),
    ["--ltl", "e.ltl"],
    ["--pattern", "e.txt"],
    ["e.jff"],
    ["e.dot"],
    ["(a + b)^* b", "--textbook"],
    ["re:[ab]*b"],
]


@pytest.fixture(autouse=True)
def files(folder):
    """As an editor on Windows saves them."""
    more = [("e.jff", JFLAP), ("e.txt", " [ab]*b "), ("e.dot", rasp.regex("[ab]*b", "ab").to_dfa().to_dot())]
    for name, text in [*ENDS_IN_B.values(), *more]:
        Path(name).write_bytes(f"{text}\n\n".replace("\n", "\r\n").encode("utf-8-sig"))


def recognised(thing):
    return [word for word in WORDS if thing.accepts(word)]


@pytest.mark.parametrize("language", SPELLINGS, ids=lambda arguments: " ".join(arguments)[:20])
def test_every_notation_goes_to_proved_weights(cli, language):
    result = cli("compile", *language, "--verify", "-o", "m.safetensors")
    assert result.status == 0 and "proved equal at every length" in result.out
    assert recognised(rasp.load_model("m.safetensors")) == [word for word in WORDS if word.endswith("b")]


@pytest.mark.parametrize("language", [[name] for name, _ in ENDS_IN_B.values()] + [["--ltl", "G(a -> F b)"]], ids=str)
def test_every_notation_is_compared_classified_and_synthesized(cli, language):
    assert cli("verify", *language, "e.json").out.startswith(PROVED)
    assert cli("verify", *language, "re:a*b").status == 1
    (record,) = cli("classify", *language, "--json").records
    assert record["classes"]["star_free"] and not record["classes"]["r_trivial"]
    assert "2 states" in cli("dfa", *language).out
    assert cli("star-free", *language).out.startswith("star-free")
    assert recognised(rasp.parse(cli("synthesize", *language).out)) == [word for word in WORDS if word.endswith("b")]


def test_a_formula_is_compared_by_its_verdicts_alone(cli):
    assert cli("verify", "e.rasp", "e.ltl").out.startswith(PROVED)
    assert cli("verify", "--ltl", "b", "--at", "last", "e.rasp").status == 0
    assert cli("verify", "--ltl", "b", "--at", "first", "e.rasp").status == 1


def test_languages_without_an_alphabet_share_the_tokens_that_they_name(cli):
    result = cli("verify", "--ltl", "G a", "--logic", "not exists x. Q_b(x)")
    assert result.status == 0 and "name: a b" in result.err
    assert cli("verify", "--ltl", "G a", "--logic", "not exists x. Q_b(x)", "--alphabet", "abc").status == 1
    (record,) = cli("verify", "a*", "a*|b", "--json").records
    assert record["counterexample"] == rasp.verify(rasp.regex("a*"), rasp.regex("a*|b")).counterexample == ["b"]


def test_naming_the_syntax_silences_the_warning(cli):
    def star_free(*arguments):
        result = cli("classify", *arguments, "--json")
        return result.records[0]["classes"]["star_free"], result.err

    verdict, warning = star_free("(aa+b)*")
    assert verdict and warning.count("warning:") == 1 and "--textbook" in warning and ".py" not in warning
    assert star_free("(aa+b)*", "--python") == star_free("re:(aa+b)*") == (True, "")
    assert star_free("(aa+b)*", "--textbook") == star_free("re:(aa+b)*", "--textbook") == (False, "")


def test_synthesis_takes_a_dialect_and_replaces_its_earlier_program(cli):
    for dialect in ("brasp", "crasp"):
        assert cli("synthesize", "(ab)*", "--dialect", dialect, "-o", "p.rasp").status == 0
        assert f"@dialect {dialect}" in Path("p.rasp").read_text("utf-8")
        assert recognised(rasp.load("p.rasp")) == [word for word in WORDS if re.fullmatch("(ab)*", word)]


def test_a_language_outside_tc0_needs_a_length(cli):
    # A rotation and a swap generate all permutations of five things.
    moves = {state: {"a": (state + 1) % 5, "b": {0: 1, 1: 0}.get(state, state)} for state in range(5)}
    s5 = {"input_symbols": ["a", "b"], "transitions": moves, "initial_state": 0, "final_states": [0]}
    Path("s5.json").write_text(json.dumps(s5))
    assert "max_len" in cli("compile", "s5.json").err
    assert "@max_len 4" in cli("synthesize", "s5.json", "--max-len", 4).out


def test_an_automaton_takes_fewer_tokens_or_more(cli):
    assert cli("verify", "e.json", "b+", "--alphabet", "b").status == 0
    for name in ("e.json", "e.jff"):
        assert cli("verify", name, "[ab]*b", "--alphabet", "abc").status == 0


def test_a_circuit_of_a_pattern(cli):
    result = cli("circuit", "(ab)*", "--length", 4, "--json")
    assert result.records[0]["class"] == "AC0" and "read as a pattern over a b" in result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("classify", "takes one language, and was given none"),
        ("classify a + b", "in quotes"),
        ("verify e.ltl", "takes two languages"),
        ("classify missing.jff", "cannot read missing.jff"),
        ("classify --ltl missing.txt", "cannot read missing.txt"),
        ("classify --pattern e.rasp", "a pattern's file has one"),
        ("classify a* --textbook --python", "do not go together"),
        ("classify e.ltl --textbook", "--textbook is for a pattern"),
        ("classify a* --at last", "--at is for a temporal formula"),
        ("classify e.ltl --output y", "is not a program"),
        ("compile e.rasp --dialect crasp", "is one already"),
        ("compile tomita2", "write tomita2.rasp"),
        ("compile e.rsap", "there is no file e.rsap"),
        ("compile e.jff -o e.jff", "would overwrite e.jff"),
        ("dfa --ltl e.ltl -o e.ltl", "would overwrite e.ltl"),
        ("synthesize e.rasp -o e.rasp", "would overwrite e.rasp"),
    ],
)
def test_a_mistake_names_its_cause(cli, arguments, cause):
    result = cli(*arguments.split())
    assert result.status == 2 and cause in result.err and not result.out


def test_a_mistyped_file_name_does_not_pass_as_a_pattern(cli):
    for command in (["compile", "dyck2"], ["circuit", "dyck2", "--length", 2]):
        result = cli(*command)
        assert result.status == 2 and "dyck1.rasp" in result.err and "re:dyck2" in result.err
    for command in ("classify", "synthesize", "dfa"):
        assert "there is no file ab" in cli(command, "ab").err
    assert cli("compile", "re:ab").status == cli("compile", "ab", "--alphabet", "ab").status == 0


def test_a_model_has_no_other_output_to_pick(cli):
    cli("compile", "e.rasp", "-o", "e.safetensors")
    for command in (["dfa"], ["classify"], ["convert", "--to", "ltl"]):
        assert "no output `x`" in cli(*command, "e.safetensors", "--output", "x").err
    assert cli("dfa", "e.safetensors", "--output", "y").out == cli("dfa", "e.rasp").out


@pytest.mark.parametrize(
    ("language", "name"),
    [("[ab]*b", "out.ltl"), ("(ab)*", "out.ltl"), ("e.ltl", "out.ltl"), ("(aa|bb)(..)*", "out.fo")],
)
def test_a_converted_file_reads_back_as_the_same_language(cli, language, name):
    assert cli("convert", language, "-o", name, "--alphabet", "ab").status == 0
    assert PROVED in cli("verify", language, name, "--alphabet", "ab").out


def test_a_language_with_no_formula_gets_the_witness(cli):
    assert "--to logic" in cli("convert", "(aa)*", "--to", "ltl").err
    assert "not in AC0" in cli("convert", "(b*ab*a)*b*", "--to", "logic").err


def test_ltl_reads_a_file(cli):
    assert cli("ltl", "e.ltl").out == cli("ltl", "G(a -> F b)").out


def test_equality_over_too_few_tokens_is_warned_of(cli):
    for sides in (["a*", ".*"], ["--ltl", "F a", "--ltl", "G a"]):
        assert 'only for words over "a"' in cli("verify", *sides).err
        assert cli("verify", *sides, "--alphabet", "ab").status == 1
    assert "warning" not in cli("verify", "(ab)*", "(ab)+").err
    with pytest.warns(UserWarning, match="only for words over"):
        rasp.verify(rasp.regex("a*"), rasp.regex(".*"))


def test_the_textbook_hint_survives_a_comparison(cli):
    assert "if this is a textbook pattern" in cli("verify", "e.rasp", "Σ*b").err


def test_a_blif_file_goes_to_a_program_and_to_weights(cli):
    Path("and.blif").write_text(".model both\n.inputs p q\n.outputs r\n.names p q r\n11 1\n.end\n")
    assert "@max_len 2" in cli("synthesize", "and.blif").out
    assert cli("compile", "and.blif", "--verify", "-o", "and.safetensors").status == 0
    assert cli("run", "and.safetensors", "10", "11", "--verdict").out.split() == ["reject", "accept"]
    assert [row["length"] for row in cli("circuit", "and.blif", "--json").records] == [2]
    assert "module" in cli("circuit", "and.blif", "--verilog").out
    for command in (["classify"], ["verify", "11"]):
        assert "one length only" in cli(*command, "and.blif").err


def test_a_model_file_has_a_circuit(cli):
    cli("compile", "e.rasp", "-o", "e.safetensors")
    assert cli("circuit", "e.safetensors", "--length", 3, "--json").records[0]["class"] == "AC0"
