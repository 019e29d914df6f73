import pytest

import rasp
from tests.support.languages import words_up_to

AB = '@alphabet "a", "b"\n'
BALANCED = (
    AB + "d(i) := count [j <= i] Q_a(j) - count [j <= i] Q_b(j)\ny(i) := d(i) == 0 and forall [j <= i] (d(j) >= 0)"
)


def test_a_round_trip_keeps_the_verdicts_and_the_layers_follow_the_depth():
    original = rasp.parse(BALANCED)
    for length in (4, 8):
        circuit = original.to_circuit(length)
        model, words = rasp.synthesize(circuit).compile(), words_up_to("ab", length)[-(2**length) :]
        assert model.max_len == length
        assert model.accepts_batch(words).tolist() == original.accepts_batch(words).tolist()
        assert len({name.split(".")[1] for name in model.tensors if name.startswith("layers.")}) <= circuit.depth + 1


def test_each_value_at_each_position_is_an_output():
    original = rasp.parse('@alphabet "a", "b", "("\ny(i) := count [True] (tokens(j) == tokens(i))')
    program = rasp.synthesize(original.to_circuit(3))
    for word in words_up_to("ab(", 3)[-27:]:
        trace = program.trace(word)
        for position, token in enumerate(word):
            assert [count for count in (1, 2, 3) if trace[f"y_{position}_{count}"][-1]] == [word.count(token)]


def test_refusals():
    circuit = rasp.parse(BALANCED).to_circuit(4)
    with pytest.raises(rasp.RaspError, match="not in brasp"):
        rasp.synthesize(circuit, "brasp")
    with pytest.raises(rasp.RaspError, match="max_len cannot be 5"):
        rasp.synthesize(circuit, max_len=5)
    with pytest.raises(rasp.RaspError, match="at most 50,000 wires"):
        rasp.synthesize(rasp.parse(BALANCED).to_circuit(200))
