import json
import random
import re
import subprocess

import pytest

import rasp
from rasp.circuits import gates
from tests.support.extras import require_program
from tests.support.languages import words_up_to
from tests.support.random_programs import random_program

AB = '@alphabet "a", "b"\n'
COUNTS = AB + "a(i) := count [j <= i] Q_a(j)\nb(i) := count [j <= i] Q_b(j)\n"
DYCK = COUNTS + "y(i) := a(i) == b(i) and forall [j <= i] (a(j) >= b(j))"
HARD = AB + "x(i) := leftmost [j > i] Q_a(j) : False\ny(i) := rightmost [j < i, x(j) == x(i)] Q_b(j) : True"
WEIGHTED = COUNTS + "y(i) := max(1000003 * a(i), 999983 * b(i)) > 2000000 + 100000 * i"
SYMBOLS = AB + 'y(i) := rightmost [j < i] tokens(j) : "*/ \\"'


@pytest.mark.parametrize("dialect", ["brasp", "crasp"])
def test_random_programs(dialect):
    rng = random.Random(0)
    for _ in range(60):
        source, length = random_program(rng, dialect), rng.randint(1, 9)
        program = rasp.parse(source)
        circuit = program.to_circuit(length)
        words = [rng.choices(circuit.alphabet, k=length) for _ in range(40)]
        expected = [values.tolist() for values in program.run_batch(words)]
        assert [values.tolist() for values in circuit.run_batch(words)] == expected, source
        assert dialect == "crasp" or circuit.family == "AC0"


@pytest.mark.parametrize(
    "definition",
    [
        "a(i) in [0, 2, 2.5]",
        "min(a(i), 3) % 2",
        '["x", "y", "z"][min(b(i), 2)]',
        "-a(i) if b(i) > 1 else 3 * b(i) - i",
        "count [j == i - 1 or j == i - 3] Q_a(j)",
        "count [j <= i, i - j <= 2 and j % 2 == 0] Q_a(j) != i % 3",
        "count [j < i - 100] Q_a(j)",
    ],
)
def test_each_way_to_use_a_count(definition):
    program, words = rasp.parse(f"{COUNTS}y(i) := {definition}"), words_up_to("ab", 6)[-64:]
    for ours, theirs in zip(program.to_circuit(6).run_batch(words), program.run_batch(words), strict=True):
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize(("source", "family"), [(HARD, "AC0"), (DYCK, "TC0")], ids=["brasp", "crasp"])
def test_depth_is_constant_and_size_is_quadratic_at_most(source, family):
    circuits = [rasp.parse(source).to_circuit(length) for length in (8, 16, 32, 64)]
    assert len({circuit.depth for circuit in circuits}) == 1
    assert all(small.size < large.size < 5 * small.size for small, large in zip(circuits, circuits[1:]))
    assert {circuit.family for circuit in circuits} == {family}
    assert sum(circuits[0].gate_counts.values()) == circuits[0].size < circuits[0].wire_count


def test_verdicts():
    circuit = rasp.parse(DYCK).to_circuit(4)
    assert circuit.accepts("aabb") is True
    assert circuit.accepts_batch(["abab", "abba"]).tolist() == [True, False]
    assert circuit.run_batch([]) == []


def test_dot_has_every_gate_and_keeps_tokens_as_text():
    circuit = rasp.parse('y(i) := count [j <= i] (tokens(j) < "a") > 1').to_circuit(3, alphabet=["a", "b", '"\\N'])
    assert circuit.to_dot().count("[label=majority]") == circuit.gate_counts["majority"] > 0
    assert r'label="x[0] = \"\\N"' in circuit.to_dot()


@pytest.mark.parametrize("source", [HARD, DYCK, WEIGHTED, SYMBOLS], ids=["hard", "dyck", "weighted", "symbols"])
def test_icarus_agrees_with_the_interpreter(source, tmp_path):
    require_program("iverilog")
    program, words = rasp.parse(source), words_up_to("ab", 10)[-1024::7]
    verilog = program.to_circuit(10).to_verilog()
    meanings = [(int(i), json.loads(value)) for i, value in re.findall(r"position (\d+) holds (.*)", verilog)]
    meanings = meanings or [(i, True) for i in range(10)]
    inputs = ("".join({"a": "01", "b": "10"}[token] for token in reversed(word)) for word in words)
    steps = "\n".join(f'x = 20\'b{bits}; #1 $display("%b", y);' for bits in inputs)
    bench = f"module bench; reg [19:0] x; wire [{len(meanings) - 1}:0] y; circuit c(.x(x), .y(y));"
    (tmp_path / "bench.v").write_text(f"{verilog}{bench} initial begin {steps} end endmodule")
    subprocess.run(["iverilog", "-g2001", "-o", "bench", "bench.v"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(["vvp", "bench"], cwd=tmp_path, text=True).split()
    expected = ["".join(str(int(run[i] == value)) for i, value in meanings[::-1]) for run in program.run_batch(words)]
    assert printed == expected


def test_the_limit_stops_a_circuit_half_way(monkeypatch):
    monkeypatch.setattr(gates, "MAX_WIRES", 100_000)
    assert rasp.parse(HARD).to_circuit(10).size
    with pytest.raises(rasp.RaspError, match="too large"):
        rasp.parse(HARD).to_circuit(100)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: rasp.parse(DYCK).to_circuit(0), "length must be"),
        (lambda: rasp.parse(DYCK).to_circuit(10**12), "too large"),
        (lambda: rasp.parse(DYCK).to_circuit(4).accepts("ab"), "words of length 4"),
        (lambda: rasp.parse(SYMBOLS).to_circuit(2).accepts("ab"), "not Boolean"),
        (lambda: rasp.parse(COUNTS + "y(i) := a(i) % 2").to_circuit(4), "only brasp and crasp"),
        (lambda: rasp.parse(COUNTS + "y(i) := 10^30 * a(i) > b(i)").to_circuit(4), "constants are too large"),
    ],
)
def test_refusals(make, cause):
    with pytest.raises(rasp.RaspError, match=cause):
        make()


def test_a_chain_of_choices_between_counts_stays_small():
    program = rasp.parse(
        """@alphabet "a", "b"
        a(i) := count [j <= i] Q_a(j)
        b(i) := count [j <= i] Q_b(j)
        x(i) := a(i)
        for t in range(16) { x(i) := max(x(i) - b(i), a(i) - t) if Q_a(i) else min(x(i) + 1, 2 * b(i)) }
        y(i) := x(i) > 2"""
    )
    words = [word for word in words_up_to("ab", 4) if len(word) == 4]
    expected = [values.tolist() for values in program.run_batch(words)]
    assert [values.tolist() for values in program.to_circuit(4).run_batch(words)] == expected
    assert {verdicts[-1] for verdicts in expected} == {True, False}
