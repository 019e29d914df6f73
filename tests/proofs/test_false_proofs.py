"""Pairs aimed at what a proof might take for granted: tolerances, types and faults."""

import pytest

import rasp
from rasp import regex, verify
from rasp.shell.cli import main
from tests.support.cases import cases
from tests.support.extras import require

ABC = '@alphabet "a", "b", "c"\n'
# No prover follows a remainder by the position, so adding this to a number leaves the comparison to the search.
WAYS = pytest.mark.parametrize("way", ["", " + 0 * (i * i % (i + 1))"], ids=["decided", "searched"])


def program(definition):
    return rasp.parse(f"{ABC}y(i) := {definition}")


@pytest.mark.parametrize("case", cases("verdicts"))
def test_the_sample_pairs(case):
    other = regex(case["b"]["regex"]) if isinstance(case["b"], dict) else rasp.parse(case["b"])
    result = verify(rasp.parse(case["a"]), other.compile(**case["compile"]) if "compile" in case else other)
    assert result.proved == (case["expect"] == "proved")
    assert (result.counterexample is not None) == (case["expect"] == "different")


@WAYS
def test_skipped_words_are_reported(way):
    partial = program('{"a": 1, "b": 2}[tokens(i)]' + way)
    for other in (partial, program("1 if Q_a(i) else 2").compile()):
        result = verify(partial, other, search_length=4, max_states=50)
        assert (result.equal, result.proved, result.skipped, result.all_skipped) == (True, not way, ["c"], False)
        assert "skipped, such as c" in str(result)


@WAYS
def test_nothing_is_proved_where_every_word_is_skipped(way):
    broken = program('{"A": 1}[tokens(i)]' + way)
    for other in (broken, program("2").compile()):
        result = verify(broken, other, search_length=4, max_states=50)
        assert (result.equal, result.proved, result.all_skipped, result.exhaustive_to) == (False, False, True, None)
        assert str(result).startswith("nothing was compared")


def test_words_past_max_len_do_not_count_as_compared():
    late = program("1 if exists [True] (j % 9 == 8) else {0: 1}[tokens(i)]")
    assert verify(late, program("1").compile(max_len=9)).proved
    assert verify(late, program("1").compile(max_len=8)).all_skipped


def test_a_fault_before_the_last_position_is_a_difference_of_verdicts():
    result = verify(program('{"a": True, "b": True}[tokens(i)] if exists [j > i] True else True'), regex(".*"))
    assert (result.counterexample, result.difference.position) == (["c", "a"], 0)


def test_decoders_are_compared_past_a_fault_that_both_have():
    source = ABC + '@next n\nn(i) := "%s" if Q_b(i) and exists [j < i] Q_c(j) else {"a": "a", "b": "b"}[tokens(i)]'
    one, other = rasp.parse(source % "a"), rasp.parse(source % "b")
    assert one.generate("cb", 1) != other.generate("cb", 1)
    assert verify(one, other).counterexample == ["c", "b"]


@WAYS
@pytest.mark.parametrize(("one", "other"), [("10 ^ 17 + 1", "1e17"), ("1e12", "1e12 + 0.5"), ("1e308 * 10", "1e308")])
def test_large_numbers_have_no_tolerance_between_programs(one, other, way):
    assert not verify(program(one + way), program(other + way), search_length=3, max_states=100).equal


def test_a_proof_says_when_it_used_the_tolerance():
    assert verify(program("0.5"), program("1 / 2")).tolerance is None
    assert "reals agree to 1e-09, not exactly" in str(verify(program("0.1 + 0.2"), program("0.3")))


def test_a_large_value_elsewhere_in_the_word_does_not_widen_a_proof():
    one, other = (program(f"{value} if exists [j < i] True else 1e12") for value in (0.5, 700.5))
    assert not verify(one, other.compile(), search_length=3).proved


def test_the_order_of_the_sides_does_not_widen_the_tolerance():
    small, wrong = program("0.5 + 0 * (i * i % (i + 1))"), program("1e12").compile()
    assert not verify(wrong, small).equal and not verify(small, wrong).equal


def test_a_torch_module_is_refused():
    require("torch")
    source = program("Q_a(i)")
    with pytest.raises(rasp.RaspError, match="state_dict"):
        verify(source, source.compile().to_torch())


def test_a_model_that_reads_out_symbols_has_no_relative_tolerance():
    one, other = (program(f"{value} if Q_a(i) else 1e30") for value in (1e9, 1e9 + 0.5))
    assert verify(one, other.compile()).counterexample == ["a"]


def test_a_count_that_outgrows_the_largest_integer_is_a_fault():
    squares = "".join(f"s{k + 1}(i) := s{k}(i) * s{k}(i)\n" for k in range(14))
    squared = rasp.parse(f'@alphabet "a"\ns0(i) := count [j <= i] Q_a(j) // 4\n{squares}y(i) := s14(i) >= 0')
    with pytest.raises(rasp.RaspError, match="larger than the limit"):
        squared.run("a" * 64)
    assert not verify(squared, regex("a*"), search_length=1).proved


@pytest.mark.parametrize(
    ("cancelling", "plain"),
    [
        ("c(i) * 2^65530 - c(i) * 2^65530", "0"),
        ("Q_a(i) * 2^65535 * 4 + c(i) - Q_a(i) * 2^65535 * 4", "c(i)"),
        ("sum [j <= i] 2^65530 - sum [j < i] 2^65530 > 0", "True"),
        ("count [j * 2^65530 + j <= j * 2^65530 + i] Q_a(j)", "c(i)"),
    ],
)
def test_an_integer_past_the_limit_is_a_fault_though_it_cancels(cancelling, plain):
    one, other = (rasp.parse(f"{ABC}c(i) := count [j <= i] Q_a(j)\ny(i) := {y}") for y in (cancelling, plain))
    with pytest.raises(rasp.RaspError, match="larger than the limit"):
        one.run("a" * 65)
    assert not verify(one, other, search_length=2, max_states=100).proved


@pytest.mark.parametrize(
    "growth",
    [
        "for _ in range(20) { z(i) := z(i) * 2^59 // 3 }\nfor _ in range(6) { z(i) := z(i) * z(i) }\ny(i) := z(i) >= 0",
        "for _ in range(327) { z(i) := z(i) * 2^200 + d(i) }\ny(i) := z(i) * 2^130 % 2 == 0",
        'y(i) := exists [j <= i + 0 * ("a" * 100000 * i == "b")] True',
    ],
    ids=["counters", "remainders", "a string in an offset"],
)
def test_a_limit_that_is_passed_in_small_steps_is_a_fault(growth):
    start = "d(i)" if "d(i)" in growth else "count [j <= i] Q_a(j) // 30"
    grown = rasp.parse(f"{ABC}d(i) := count [j <= i] Q_a(j) - count [j <= i] Q_b(j)\nz(i) := {start}\n{growth}")
    assert grown.accepts("aaa")
    with pytest.raises(rasp.RaspError, match="than the limit"):
        grown.run("a" * 70)
    assert not verify(grown, program("True"), search_length=1, max_states=100).proved


def test_sums_of_sums_are_followed_while_their_growth_is_known():
    """Some 30,000 of them pass the limit on integers, on a word of that many tokens."""
    nested = "z(i) := i\nfor _ in range(%d) { z(i) := sum [j <= i] z(j) }\ny(i) := z(i) >= 0"
    results = [verify(rasp.parse(ABC + nested % depth), program("True"), search_length=1) for depth in (7, 8)]
    assert [(result.equal, result.proved) for result in results] == [(True, True), (True, False)]


def test_an_offset_too_large_for_a_float():
    assert not verify(program("exists [j == i - 10^400] Q_a(j)"), program("Q_c(i)")).equal


def test_an_automaton_must_be_settled_by_the_words_within_max_len():
    source = '@alphabet "a", "b"\n@max_len %d\ny(i) := count [j <= i] Q_a(j) >= 4'
    assert len(rasp.parse(source % 9).to_dfa()) == 5
    for ask in (rasp.Program.to_dfa, rasp.classify, rasp.synthesize):
        with pytest.raises(rasp.RaspError, match="5 states, and so needs words of up to 9"):
            ask(rasp.parse(source % 8))


def test_the_commands_fail_where_nothing_was_compared(tmp_path, capsys):
    source, model = tmp_path / "broken.rasp", tmp_path / "broken.safetensors"
    source.write_text(ABC + 'y(i) := {"a": 1}[tokens(i)] + {"b": 1}[tokens(i)] if exists [j <= i] True else 0')
    assert main(["verify", str(source), str(source)]) == 2
    assert main(["compile", str(source), "--verify", "-o", str(model)]) == 2
    assert "could not be verified" in capsys.readouterr().err and not model.exists()


def test_a_search_says_how_wide_a_gap_its_tolerance_let_pass():
    """Beside 1e5, float32's tolerance hides a wrong sign."""
    share = "mean [j <= i] indicator(Q_a(j))"
    right, wrong = (program(f"1e5 if i == 0 else {sign}({share})") for sign in ("", "-"))
    result = verify(right, wrong.compile(dtype="float32", max_len=4))
    assert (result.proved, result.tolerance, result.relative, result.widest_gap) == (False, 1e-4, True, 2)
    assert "the largest output on their word, if that is above 1), not exactly: they differ by up to 2\n" in str(result)
    assert verify(right, right, search_length=4).widest_gap is None


def test_a_proof_says_that_its_tolerance_is_relative():
    header = {
        "alphabet": list("abc"),
        "bos": False,
        "positions": [],
        "layers": [],
        "readouts": {"output": {"kind": "real"}},
    }
    tensors = {"embed.W_E": [[1]] * 3, "readouts.output.W": [[1e12 + 50]], "readouts.output.b": [0]}
    result = verify(program("1e12"), rasp.Model.from_tensors(header, tensors))
    assert result.proved and "reals agree to 1e-09 (relative to their size" in str(result)


@pytest.mark.parametrize(("total", "same"), [("sum [j < i] 3", "3 * i"), ("(sum [j < i] 1) % 2", "i % 2")])
def test_a_sum_of_a_constant_is_its_own_running_sum(total, same):
    assert verify(program(total), program(same)).proved
    assert verify(program(total), program(f"{same} + (i == 40)")).counterexample == ["a"] * 41
