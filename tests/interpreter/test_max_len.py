"""`@max_len` binds the program, and everything that is made of it."""

import pytest

import rasp
from rasp.graph.printer import print_program

SOURCE = '@alphabet "a", "b"\n@max_len 2 * half\nhalf = 2\ny(i) := exists [j < i] Q_b(j)\n'


@pytest.fixture(scope="module")
def program():
    return rasp.parse(SOURCE)


def test_a_longer_word_is_an_error(program):
    assert program.accepts("abab")
    for call in (program.run, program.accepts, program.trace, rasp.parse(print_program(program._built)).run):
        with pytest.raises(rasp.RaspError, match="has 5 tokens, more than the program's @max_len of 4"):
            call("ababa")
    with pytest.raises(rasp.RaspError, match="word 1 of the batch"):
        program.run_batch(["a", "ababa", "b"])


def test_generation_stops_at_the_limit():
    decoder = rasp.parse(f'{SOURCE}z(i) := "a" if y(i) else "b"\n@next z')
    assert decoder.generate("a", steps=3) == ["b", "b", "a"]
    with pytest.raises(rasp.OutOfSteps, match="@max_len of 4 after 3 steps") as caught:
        decoder.generate("a", steps=4)
    assert caught.value.tokens == ["b", "b", "a"]
    with pytest.raises(rasp.RaspError, match="has 5 tokens"):
        decoder.generate("aaaaa", steps=0)


def test_models_take_the_limit(program):
    assert program.compile().max_len == 4
    assert program.compile(max_len=3).max_len == 3
    with pytest.raises(rasp.RaspError, match="asked to take 5 tokens"):
        program.compile(max_len=5)


def test_verify_looks_no_further(program):
    for longer in ("exists [j < i] Q_b(j) or i > 3", "exists [j < i] Q_b(j) or exists [j == i - 4] True"):
        assert rasp.verify(program, rasp.parse(f"y(i) := {longer}")).equal


@pytest.mark.parametrize("limit", ["0", "-1", "2.5", "True", '"4"', "1,000", "[4]", "indices", "1e999", "2^64"])
def test_the_limit_is_a_whole_number(limit):
    with pytest.raises(rasp.RaspError, match="takes one whole number"):
        rasp.parse(f"@max_len {limit}\ny = tokens;")


def test_a_batch_of_prompts_is_generated_like_each_and_names_the_one_that_passes_the_limit():
    decoder = rasp.parse(f'{SOURCE}z(i) := "a" if y(i) else "b"\n@next z')
    assert decoder.generate_batch(["a", "ba"], steps=2) == [["b", "b"], ["a", "a"]]
    with pytest.raises(rasp.OutOfSteps, match="word 1 of the batch"):
        decoder.generate_batch(["a", "ba"], steps=3)
