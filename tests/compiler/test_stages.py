"""Each intermediate form keeps its promises, and what it prints has the program's values.

For a long run: python -m tests.compiler.test_stages COUNT
"""

import random
import sys
from collections import Counter
from dataclasses import replace

import pytest

import rasp
from rasp.compiler.driver import run_stages
from rasp.compiler.ir.printer import print_heads, print_registers
from rasp.compiler.ir.verifier import broken_heads, broken_registers
from rasp.shell.cli import main
from tests.compiler.register_text import run_registers
from tests.support.literal import literal_run
from tests.support.random_programs import random_program


def assert_same(got, wanted, text):
    for have, want in zip(got, wanted, strict=True):
        assert have == want or (isinstance(want, int | float) and have == pytest.approx(want)), (got, wanted, text)


def compared_words(program, **options):
    """On how many words both printed forms were found to equal the program."""
    compilation = run_stages(program._built, **options)
    plan, alphabet, rng = compilation.plan, compilation.samples.alphabet, random.Random(0)
    assert [*broken_heads(plan.heads), *broken_registers(plan.registers)] == []
    heads, registers = print_heads(plan.heads, compilation.samples.built), print_registers(plan.registers)
    printed, compared = rasp.parse(heads)._built, 0
    for length in (1, 3, 6):
        word = rng.choices(alphabet, k=length)
        if None not in (wanted := literal_run(program._built, word)):
            assert_same(literal_run(printed, word), wanted, heads)
            assert_same(run_registers(registers, alphabet, word)["output"], wanted, registers)
            compared += 1
    return compared


def trial(seed):
    rng = random.Random(seed)
    program = rasp.parse(random_program(rng, ["brasp", "crasp", "rasp", "classic"][seed % 4]))
    try:
        run_stages(program._built, **(options := {"attention": rng.choice(["hard", "softmax"]), "max_len": 6}))
    except rasp.RaspError:
        return 0
    return compared_words(program, **options)


def test_the_printed_forms_of_random_programs():
    assert sum(map(trial, range(16))) >= 36


def test_a_decoder_prints_its_next_token():
    program, word = rasp.load("examples/decoders/parity.rasp"), ["1", "0", "1"]
    compilation = run_stages(program._built)
    heads = rasp.parse(print_heads(compilation.plan.heads, compilation.samples.built))
    wanted = program.run(word, output="step").tolist()
    assert heads.run(word, output="step_token").tolist() == wanted
    assert run_registers(print_registers(compilation.plan.registers), program.alphabet, word)["next"] == wanted


def test_the_verifier_finds_a_broken_form():
    built = rasp.load("examples/recall.rasp")._built
    plan = run_stages(built).plan
    assert "not the work of one head" in next(broken_heads(replace(plan.heads, output=built.output.node)))
    averaging = replace(plan.registers, target=replace(plan.registers.target, averages_only=True))
    assert "the target allows no" in next(broken_registers(averaging))


def test_the_command_shows_the_stages(capsys):
    assert main(["compile", "examples/dyck1.rasp", "--stages"]) == 0
    shown = capsys.readouterr().out
    assert "depth(i) := head1(i) - head2(i)" in shown and "compare_counts" in shown and "output = boolean(" in shown


if __name__ == "__main__":
    print("programs by the number of words compared:", dict(Counter(map(trial, range(int(sys.argv[1]))))))
