import json
import random
import re
import subprocess

import pytest

import rasp
from rasp.circuits import gates
from rasp.runners import runner_of
from tests.support.extras import require_program
from tests.support.languages import words_up_to
from tests.support.literal import literal_run
from tests.support.random_programs import random_program

AB = '@alphabet "a", "b"\n'
COUNTS = AB + "a(i) := count [j <= i] Q_a(j)\nb(i) := count [j <= i] Q_b(j)\n"
DYCK = COUNTS + "y(i) := a(i) == b(i) and forall [j <= i] (a(j) >= b(j))"
HARD = AB + "x(i) := leftmost [j > i] Q_a(j) : False\ny(i) := rightmost [j < i, x(j) == x(i)] Q_b(j) : True"
WEIGHTED = COUNTS + "y(i) := max(1000003 * a(i), 999983 * b(i)) > 2000000 + 100000 * i"
SYMBOLS = AB + 'y(i) := rightmost [j < i] tokens(j) : "*/ \\"'
PALINDROME = (
    AB
    + """last(i) := max [True] j : 0
mirrored(i) := leftmost [True, j == last(i) - i] tokens(j) : ""
y(i) := forall [True] (tokens(j) == mirrored(j))"""
)
HISTOGRAM = AB + "y(i) := count [True] (tokens(j) == tokens(i))"
PARITY = COUNTS + "y(i) := a(i) % 2 == 0"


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
        "a(i) * b(i) // 3",
        "sum [j != i, Q_b(j)] (a(j) - j)",
        "mean [j < i, Q_a(j)] b(j)",
        "aggregate(select(indices, a, ==), tokens, '-')(i)",
        "min [j > i, Q_a(j)] a(j) - 2 * b(j) : 9",
        "'%s' % (max [j <= i] (1 if Q_a(j) else 1.0) : 0)",
        "leftmost [j <= i, Q_b(j) by a(j) % 3] j : -1",
        "'%s' % (a(i) if Q_b(i) else True)",
        "'%s' % max(a(i), True)",
        "2^63 + 1 if Q_a(i) else -1",
        "2^53 + 1 if Q_a(i) else 0.5",
    ],
)
def test_each_way_to_use_a_count(definition):
    program, words = rasp.parse(f"{COUNTS}y(i) := {definition}"), words_up_to("ab", 6)[-64:]
    for ours, theirs in zip(program.to_circuit(6).run_batch(words), program.run_batch(words), strict=True):
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize(
    ("source", "family"),
    [(HARD, "AC0"), (DYCK, "TC0"), (PALINDROME, "AC0"), (HISTOGRAM, "TC0"), (PARITY, "TC0")],
    ids=["brasp", "crasp", "palindrome", "histogram", "parity"],
)
def test_depth_is_constant_and_size_is_quadratic_at_most(source, family):
    circuits = [rasp.parse(source).to_circuit(length) for length in (8, 16, 32, 64)]
    assert len({circuit.depth for circuit in circuits}) == 1
    assert all(small.size < large.size < 5 * small.size for small, large in zip(circuits, circuits[1:]))
    assert {circuit.family for circuit in circuits} == {family}
    assert sum(circuits[0].gate_counts.values()) == circuits[0].size < circuits[0].wire_count


def test_every_random_program_in_a_class_has_a_circuit_of_that_class():
    rng, compared = random.Random(1), 0
    for _ in range(60):
        program, length = rasp.parse(random_program(rng, "rasp")), rng.randint(1, 5)
        if "TC0" in program.info.classes:
            circuit = program.to_circuit(length)
            assert circuit.family == "AC0" or "AC0" not in program.info.classes
            for word in (rng.choices(circuit.alphabet, k=length) for _ in range(4)):
                if None not in (expected := literal_run(runner_of(program).built, word)):
                    assert circuit.run(word).tolist() == expected, program.source
                    compared += 1
    assert compared > 150


@pytest.mark.parametrize(("source", "family"), [(HARD, "AC0"), (DYCK, "TC0")], ids=["unique", "average"])
def test_the_circuit_of_a_model_follows_its_tensors(source, family):
    model, words = rasp.parse(source).compile(max_len=200), words_up_to("ab", 6)[-64:]
    edited = model.with_tensors({key: -model.tensors[key] for key in model.tensors if key.startswith("readout")})
    for each in (model, edited):
        circuit = each.to_circuit(6)
        assert circuit.family == family
        assert circuit.accepts_batch(words).tolist() == each.accepts_batch(words).tolist()
    assert model.accepts_batch(words).tolist() != edited.accepts_batch(words).tolist()
    with pytest.raises(rasp.RaspError, match="max_len of 200"):
        model.to_circuit(201)


def test_palindromes():
    words = words_up_to("ab", 7)[-128:]
    assert rasp.parse(PALINDROME).to_circuit(7).accepts_batch(words).tolist() == [word == word[::-1] for word in words]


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
        (lambda: rasp.parse(COUNTS + "y(i) := sum [j <= i] (a(j) / 3)").to_circuit(4), "not known to lie in TC0"),
        (lambda: rasp.parse("@max_len 3\n" + DYCK).to_circuit(4), "@max_len of 3"),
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
