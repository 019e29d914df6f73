from pathlib import Path

import rasp
from rasp import regex, verify

EXAMPLES = Path(__file__).parents[2] / "examples"
PARITY = rasp.load(EXAMPLES / "decoders/parity.rasp")


def test_a_decoder_against_a_pattern_is_a_search():
    result = verify(PARITY, regex("0*1(0|10*1)*"), search_length=5)
    assert (result.equal, result.proved, result.exhaustive_to, result.compared) == (True, False, 5, "verdicts")
    assert list(map(str, result.alphabet)) == ["0", "1"]
    assert "after generation" in str(result)


def test_a_decoder_differs_by_its_verdict():
    almost = rasp.parse("@alphabet 0, 1\ny(i) := count [j <= i] Q_1(j) in [1, 5]")
    for decoder in (PARITY, PARITY.compile()):
        result = verify(almost, decoder)
        assert (result.counterexample, result.shortest) == ([1, 1, 1], True)
        assert result.difference.values == ([None, None, False], [None, None, True])


def test_words_on_which_a_decoder_does_not_halt_are_skipped():
    result = verify(PARITY, regex("0*1(0|10*1)*"), search_length=4, steps=3)
    assert result.equal and len(result.skipped) == 4
    assert result.exhaustive_to == 3
    assert "runs out of steps" in str(result)
    endless = rasp.parse('@alphabet "a", "b"\n@next n\n@halt "b"\nn(i) := "a"\ny(i) := Q_a(i)')
    assert verify(endless, regex("a*", "a"), search_length=3, steps=5).all_skipped


def test_the_search_stops_when_its_work_is_done(monkeypatch):
    monkeypatch.setattr("rasp.proofs.after_generation._WORK", 0)
    monkeypatch.setattr("rasp.proofs.after_generation._LEAST_TOKENS", 500)
    assert 1 <= verify(PARITY, regex("0*1(0|10*1)*")).exhaustive_to <= 3
