import json
import re
import string
from pathlib import Path

import pytest

import rasp
from rasp.synthesis.recognisers import recogniser_source
from tests.support.cases import FOLDER
from tests.support.languages import bounded_dyck_pattern, from_effects
from tests.synthesis.support import assert_follows, assert_reads_well, dialect_line

CASES = list(map(json.loads, (FOLDER / "languages.jsonl").read_text("utf-8").splitlines()))


def automaton_of(case):
    return (
        rasp.regex(case["regex"], case["alphabet"]).to_dfa() if "regex" in case else rasp.automaton(case["automaton"])
    )


def unchecked(dfa, dialect=None, max_len=None):
    """Without the proof, which takes as long as the rest and would hide a fault from the test's own comparison."""
    return rasp.parse(recogniser_source(dfa, dialect, max_len))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("regex", "automaton"))
def test_each_language_gets_its_weakest_form(case):
    dfa, classes = automaton_of(case), case["classes"]
    program = unchecked(dfa, max_len=24)
    assert dialect_line(program) == (
        "brasp" if classes["star_free"] else "brasp, periodic" if classes["ac0"] else "rasp"
    )
    assert ("@max_len 24" in program.source) == (not classes["solvable"])
    assert_follows(program, dfa)
    assert_reads_well(program.source)
    if classes["solvable"]:
        assert rasp.verify(program, dfa).proved
    if classes["crasp"]:
        program = unchecked(dfa, "crasp")
        assert dialect_line(program) == "crasp"
        assert_follows(program, dfa)
        assert_reads_well(program.source)
        assert rasp.verify(program, dfa).proved
    else:
        with pytest.raises(rasp.RaspError, match="no crasp program: no counts tell state"):
            rasp.synthesize(dfa, "crasp")


def test_bounded_brackets_fit_on_a_screen():
    source = rasp.synthesize(rasp.regex(bounded_dyck_pattern(2), "ab")).source
    assert len(source.splitlines()) <= 24
    assert max(map(len, source.splitlines())) <= 120


def test_refusals_name_their_cause():
    with pytest.raises(rasp.RaspError, match=r'no brasp program: .*repeating "a" cycles'):
        rasp.synthesize(rasp.regex("(aa)*", "a"), "brasp")
    s5 = from_effects([[1, 0, 2, 3, 4], [1, 2, 3, 4, 0]], [0])
    with pytest.raises(rasp.RaspError, match=r"(?s)not solvable.*state a max_len"):
        rasp.synthesize(s5)
    with pytest.raises(rasp.RaspError, match="max_len must be a whole number"):
        rasp.synthesize(s5, max_len=0)
    with pytest.raises(rasp.RaspError, match="no dialect 'RASP'"):
        rasp.synthesize(s5, "RASP")
    with pytest.raises(rasp.RaspError, match="a language is a program"):
        rasp.synthesize("(ab)*")
    long_cycle = from_effects([[*range(1, 70), 0], [1, 0, *range(2, 70)]], [0])
    with pytest.raises(rasp.RaspError, match="doubling follows at most 64 states"):
        rasp.synthesize(long_cycle, max_len=8)


def test_a_wrong_program_is_never_returned(monkeypatch):
    """Neither where a proof finds the difference, nor where only the walks can."""
    parity = rasp.regex("b*(ab*ab*)*", "ab")
    for verdict in (
        "count [j <= i] Q_a(j) == 0",
        "count [j <= i] Q_a(j) * i < 40 and (count [j <= i] Q_a(j)) % 2 == 0",
    ):
        text = f'@alphabet "a", "b"\naccept(i) := {verdict}'
        monkeypatch.setattr("rasp.synthesis.driver.recogniser_source", lambda *_, text=text: text)
        with pytest.raises(rasp.RaspError, match="differs from the language"):
            rasp.synthesize(parity)


@pytest.mark.parametrize(
    ("pattern", "alphabet", "dialect", "depth"),
    [
        (".*", "ab", None, 0),
        ("[^ab]", "ab", None, 0),
        ("a", "ab", "crasp", 1),
        ("a.*", "ab", None, 1),
        ("ab.*|b", "ab", "crasp", 3),
        (".*a....", "ab", None, 4),
        ("(b*a){20}b*", "ab", "crasp", 1),
        (".*(a.*b|b.*a).*", "abc", None, 1),
        (".*cat.*", string.ascii_lowercase, None, 3),
        ("([a-m][n-z]|[0-9]+-)*", string.ascii_lowercase + string.digits + "-", None, 2),
        (r"""("[^"]*"|'\n|\(#\))*""", "\"'\n#()", None, 4),
    ],
)
def test_edge_languages_and_awkward_tokens(pattern, alphabet, dialect, depth):
    dfa = rasp.regex(pattern, alphabet).to_dfa()
    program = rasp.synthesize(dfa, dialect)
    assert program.info.depth <= depth
    assert_follows(program, dfa)
    assert_reads_well(program.source)


def test_tokens_that_are_numbers_keep_their_type():
    rows = {state: {digit: (state + digit) % 7 for digit in range(-3, 4)} for state in range(7)}
    dfa = rasp.automaton(
        {"input_symbols": [*range(-3, 4)], "transitions": rows, "initial_state": 0, "final_states": [0]}
    )
    program = rasp.synthesize(dfa)
    assert program.alphabet == tuple(range(-3, 4))
    assert program.info.depth == 1
    assert_follows(program, dfa)
    assert_follows(program.compile(), dfa)


def test_a_pattern_in_ac0_gives_proved_weights():
    pattern = rasp.regex("(bb((cabaab)*)*|aac)*", "abc")
    assert rasp.verify(pattern, rasp.synthesize(pattern).compile()).proved


@pytest.mark.parametrize("max_len", [1, 11])
def test_doubling_reaches_its_stated_length(max_len):
    dfa = from_effects([[1, 2, 3, 4, 5, 0, 6], [1, 0, 2, 3, 4, 5, 6], [0, 0, 2, 3, 6, 5, 6]], [0, 3])
    program = rasp.synthesize(dfa, max_len=max_len)
    assert 2 ** (program.info.depth - 1) < max_len <= 2**program.info.depth
    assert_follows(program, dfa, max_len)
    assert_follows(program.compile(), dfa, max_len)
    with pytest.raises(rasp.RaspError, match="@max_len"):
        program.run("a" * (max_len + 1))


def test_so_many_situations_that_letters_take_hints():
    dfa = from_effects([[1, 0, 3, 2, 3], [2, 1, 3, 4, 2]], [0, 3])
    source = recogniser_source(dfa, None, None)
    assert "move(i) :=" in source
    assert_follows(rasp.parse(source), dfa, 60)


def test_the_manual_gives_the_depths():
    root = Path(__file__).parents[2]
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \| (\w+)", (root / "docs/languages.md").read_text("utf-8"), re.MULTILINE)
    assert {name for name, _, _ in rows} == {path.stem for path in (root / "examples/languages").iterdir()}
    for name, by_hand, synthesized in rows:
        program = rasp.load(root / f"examples/languages/{name}.rasp")
        assert program.info.depth == int(by_hand)
        if synthesized != "None":
            made = unchecked(program.to_dfa(), "crasp" if name.endswith("_crasp") else None)
            assert made.info.depth == int(synthesized), name
