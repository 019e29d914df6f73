"""A value is a token by how it prints, and keeps its type until then."""

import pytest

import rasp
from tests.support.literal import literal_run

COUNT = "n(i) := min(i + 1, 3)\n"


@pytest.mark.parametrize(
    "body",
    [
        'y(i) := "E" if n(i) == 3 else n(i)',
        'y(i) := {1: 1, 2: 2, 3: "E"}[n(i)]',
        'x(i) := "E" if n(i) == 3 else n(i)\ny(i) := rightmost [j <= i] x(j) : 0',
        'y(i) := max [j <= i, n(i) < 3] n(i) : "E"',
        'y = aggregate(select(indices, indices, ==) and select(n, 3, <), n, "E");',
    ],
)
@pytest.mark.parametrize("alphabet", [["0", "1", "2", "E"], [0, 1, 2, "E"]])
def test_a_decoder_may_yield_numbers_and_strings(every_path, alphabet, body):
    source = f"@alphabet {str(alphabet).replace(chr(39), chr(34))}\n{COUNT}{body}"
    if "max" in body or "aggregate" in body:
        source = source.replace("1, 2,", "1, 2, 3,").replace('"2",', '"2", "3",')
    program = rasp.parse(f'{source}\n@next y\n@halt "E"')
    assert program.generate("0") == alphabet[1:]
    assert program.run("012").tolist() == literal_run(program._built, "012") == [1, 2, "E"]
    with pytest.raises(rasp.RaspError, match="mixes strings and numbers"):
        rasp.parse(source).run("012")


def test_only_what_carries_the_next_token_may_mix():
    program = rasp.parse('x(i) := "E" if i > 0 else 1\ny(i) := "a" if x(i) == 1 else "b"\n@next y')
    with pytest.raises(rasp.RaspError, match="mixes strings and numbers"):
        program.generate("a", steps=2)


def test_halt_tokens_match_by_how_they_print():
    assert rasp.parse('y(i) := i\n@next y\n@halt "1"').generate("a") == [0, 1]
    with pytest.raises(rasp.OutOfSteps):
        rasp.parse("y(i) := i > 0\n@next y\n@halt 1").generate("a", steps=3)


def test_an_order_on_mixed_tokens_is_a_fault_while_generating_too():
    program = rasp.parse("y(i) := rightmost [j < i, i > 2 and tokens_asis(j) < tokens_asis(i)] 5 : 7\n@next y")
    with pytest.raises(rasp.RaspError, match="does not apply"):
        program.generate(["a", 0, 1, 2], steps=1)


def test_tables_that_differ_in_the_sign_of_zero_stay_apart():
    program = rasp.parse('y = ("%s" % {"a": 0.0}[tokens]) + ("%s" % {"a": -0.0}[tokens]);')
    assert program.run("a").tolist() == ["0.0-0.0"]
