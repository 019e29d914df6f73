import subprocess
from itertools import product

import pytest

import rasp
from tests.support.extras import require_program
from tests.support.languages import words_up_to

# The definitions stand in any order, and `nand` lists the rows in which it is 0.
GATES = """# made by hand
.model gates
.inputs a b \\
  in[0]
.outputs xor nand one zero b in
.names nand a b xor
11- 1
1-1 1
.names a b nand
11 0
.names one
1
.names zero
.conn in[0] in
.end
"""
ADDER = """module adder(input [2:0] a, input [2:0] b, output [2:0] sum, output carry);
  assign {carry, sum} = a + b;
endmodule
"""


def loaded(tmp_path, text, encoding="utf-8"):
    (tmp_path / "circuit.blif").write_bytes(text.encode(encoding))
    return rasp.load_circuit(tmp_path / "circuit.blif")


@pytest.mark.parametrize("text", [GATES, "\ufeff" + GATES.replace("\n", " \r\n\r\n").replace("\\ \r\n", "\\")])
def test_covers_and_the_names_of_sequences(tmp_path, text):
    circuit = loaded(tmp_path, text)
    program = rasp.synthesize(circuit)
    assert (circuit.length, circuit.output_names) == (3, ["xor", "nand", "one", "zero", "b", "in"])
    assert "@max_len 3" in program.source
    for a, b, c in product((0, 1), repeat=3):
        expected = [a ^ b, not (a and b), 1, 0, b, c]
        assert circuit.run([a, b, c]).tolist() == expected
        trace = program.trace([a, b, c])
        assert [trace[name][-1] for name in ("xor", "nand", "one", "zero", "b", "in_")] == expected
        assert circuit.accepts([a, b, c]) == program.accepts([a, b, c]) == c
    assert 'label="in[0] = 1"' in circuit.to_dot()
    assert "assign accept = y[5];" in circuit.to_verilog()


def test_an_adder_from_yosys_becomes_weights(tmp_path):
    require_program("yosys")
    (tmp_path / "adder.v").write_text(ADDER)
    subprocess.run(["yosys", "-q", "-p", "synth -flatten; write_blif adder.blif", "adder.v"], cwd=tmp_path, check=True)
    circuit = rasp.load_circuit(tmp_path / "adder.blif")
    program, words = rasp.synthesize(circuit), words_up_to("01", 6)[-64:]
    sums = [int(word[:3][::-1], 2) + int(word[3:][::-1], 2) for word in words]
    for bit, name in enumerate(["sum_0", "sum_1", "sum_2", "carry"]):
        assert program.accepts_batch(words, output=name).tolist() == [total >> bit & 1 for total in sums]
    assert program.compile().accepts_batch(words).tolist() == [total > 7 for total in sums]


@pytest.mark.parametrize(
    ("body", "cause", "line"),
    [
        (".latch a y re clk 0", "has a latch", 3),
        (".subckt $_NOT_ A=a Y=y", "uses a cell", 3),
        (".names a z y\n11 1", "nothing defines the wire `z`", 3),
        (".names a y y\n11 1", "`y` depends on itself", 3),
        (".names a y\n1 1\n.names a y\n0 1", "`y` is defined twice", 5),
        (".names a y\n11 1", "a row here is 1 of", 4),
        (".names a y\nx 1", "a row here is 1 of", 4),
        (".names a y\n1 1\n0 0", "must all end in 1, or all in 0", 5),
        ("module y;", "neither a BLIF command", 3),
        (".names", "`.names` cannot be read", 3),
    ],
)
def test_a_bad_file_is_refused_at_its_line(tmp_path, body, cause, line):
    with pytest.raises(rasp.RaspError, match=cause) as error:
        loaded(tmp_path, f".inputs a\n.outputs y\n{body}\n")
    assert error.value.line == line


def test_what_is_no_blif_file_is_refused(tmp_path):
    with pytest.raises(rasp.RaspError, match=r"has no `\.inputs`"):
        loaded(tmp_path, "")
    with pytest.raises(rasp.RaspError, match="cannot read"):
        loaded(tmp_path, GATES, "utf-16")
    with pytest.raises(rasp.RaspError, match="cannot read"):
        rasp.load_circuit(tmp_path / "missing.blif")


def test_a_repeated_output_is_refused(tmp_path):
    with pytest.raises(rasp.RaspError, match="`a` is listed twice"):
        loaded(tmp_path, ".inputs a b\n.outputs a b a\n")
