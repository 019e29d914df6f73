import pickle
import random

import pytest

import rasp
from rasp import regex, verify
from rasp.proofs import work_budget
from tests.support.languages import bounded_dyck_pattern, chain, words_up_to
from tests.support.random_programs import random_program

AB = '@alphabet "a", "b"\n'
COUNTS = "a(i) := count [j <= i] Q_a(j)\nb(i) := count [j <= i] Q_b(j)\n"
DYCK = AB + COUNTS + "y(i) := a(i) == b(i) and forall [j <= i] (a(j) >= b(j))"
# No prover follows a quotient of counts, so with this the comparison is left to the search.
UNPROVABLE = " and a(i) / (i + 1) == 0.5"


def program(definition):
    return rasp.parse(f"{AB}y(i) := {definition}")


def shallow_dyck(depth):
    return f"{DYCK} and forall [j <= i] (a(j) - b(j) <= {depth})"


def test_boolean_programs_are_compared_by_their_verdicts():
    result = verify(program("exists [j <= i] Q_a(j)"), program("exists [True] Q_a(j)"))
    assert (result.equal, result.proved, result.counterexample, result.compared) == (True, True, None, "verdicts")
    assert str(result) == "proved equal at every length (compared verdicts)\nthe empty word is left out"


def test_other_outputs_are_compared_at_every_position():
    result = verify(program('leftmost [j > i] tokens(j) : "-"'), program('rightmost [j > i] tokens(j) : "-"'))
    assert (result.equal, result.proved, result.shortest, result.compared) == (False, False, True, "positions")
    assert result.counterexample == ["a", "b", "a"]
    assert result.difference.position == 0
    assert result.difference.values == (["b", "a", "-"], ["a", "a", "-"])
    assert result.difference.outputs == ("y", "y")
    assert pickle.loads(pickle.dumps(result)) == result


def test_zero_and_one_stand_for_a_verdict_beside_a_boolean():
    ends_in_a = program("1 if Q_a(i) else 0")
    assert verify(ends_in_a, regex(".*a")).proved
    assert ends_in_a.to_dfa() == regex(".*a", "ab").to_dfa()
    assert ends_in_a.to_circuit(2).accepts("ba")
    assert verify(ends_in_a, program("rightmost [True] Q_a(j) : False")).proved
    assert verify(ends_in_a, program("rightmost [True] indicator(Q_a(j)) : 0")).compared == "positions"


def test_recall_is_decided_token_by_token():
    """One automaton for all 8 keys would have over 4^8 states."""
    source = """
        @alphabet ["%c" % code for code in range(97, 105)], 1, 2, 3
        key(i) := rightmost [j < i] tokens(j) : "?"
        y(i) := rightmost [j < i, key(j) == tokens(i) and tokens(j) < "a"] tokens(j) : "?"
    """
    latest, earliest = rasp.parse(source), rasp.parse(source.replace("y(i) := rightmost", "y(i) := leftmost"))
    assert verify(latest, latest.compile()).proved
    result = verify(latest, earliest)
    assert (len(result.counterexample), result.searched) == (4, None)


@pytest.mark.usefixtures("splitting")
def test_counterexamples_are_shortest_on_random_pairs():
    rng, outcomes = random.Random(0), set()
    for _ in range(25):
        source = random_program(rng, "brasp")
        old, new = rng.choice([("j < i", "j <= i"), ("leftmost", "rightmost"), ("j > i", "True"), (" and ", " or ")])
        one, other = rasp.parse(source), rasp.parse(source.replace(old, new))
        result = verify(one, other)
        words = words_up_to(result.alphabet, 5)
        part = slice(None if result.compared == "positions" else -1, None)
        runs = zip(words, one.run_batch(words), other.run_batch(words))
        differing = [word for word, left, right in runs if left[part].tolist() != right[part].tolist()]
        assert result.searched is None, result.reason
        if differing:
            assert "".join(result.counterexample) in differing and len(result.counterexample) == len(differing[0])
        else:
            assert result.proved or len(result.counterexample) > 5
        outcomes.add(result.proved)
    assert outcomes == {True, False}


@pytest.mark.parametrize("looking", ["left", "right"])
def test_long_chains(looking):
    result = verify(rasp.parse(chain(100, looking)), rasp.parse(chain(101, looking)))
    assert (result.counterexample, result.searched) == (["a"] * 100, None)


def test_a_chain_that_turns_round():
    result = verify(rasp.parse(chain(100, "turning")), regex("(b*a){100}.*"))
    assert result.proved


@pytest.mark.parametrize("other", [shallow_dyck(7), regex(bounded_dyck_pattern(7))], ids=["program", "pattern"])
def test_the_search_tells_dyck_from_dyck_of_depth_seven(other):
    result = verify(
        rasp.parse(DYCK + UNPROVABLE), rasp.parse(other) if isinstance(other, str) else other, max_states=50
    )
    assert "".join(result.counterexample) == "a" * 8 + "b" * 8
    assert result.searched and result.shortest and not result.proved


def test_long_differences_are_found_and_shrunk():
    result = verify(rasp.parse(DYCK + UNPROVABLE), rasp.parse(shallow_dyck(40)), max_states=50)
    assert "".join(result.counterexample) == "a" * 41 + "b" * 41
    assert not result.shortest
    assert "perhaps not the shortest" in str(result)


def test_a_search_that_finds_nothing_says_how_far_it_looked():
    one, other = (rasp.parse(f"{AB}{COUNTS}y(i) := {test}") for test in ("a(i) > b(i)", "a(i) / (i + 1) > 0.5"))
    result = verify(one, other, search_length=10)
    assert (result.equal, result.proved, result.counterexample, result.exhaustive_to) == (True, False, None, 10)
    assert str(result).splitlines() == [
        "no difference found (compared verdicts) in 2,046 words: all up to length 10",
        "searched because a proof over counters follows only integer arithmetic on unbounded numbers",
        "the empty word is left out",
    ]


@pytest.mark.parametrize("counting", ["", " + 0 * count [True] (j * j == i)"], ids=["decided", "searched"])
def test_a_fault_on_one_side_only_is_a_difference(counting):
    partial, total = (program(f"{table}[tokens(i)]{counting}") for table in ('{"a": 5}', '{"a": 5, "b": 6}'))
    assert verify(partial, partial, search_length=4, max_states=50).equal
    assert verify(partial, total).difference.values == ([None], [6])


def test_reals_agree_to_rounding():
    assert verify(program("0.1 + 0.2 if Q_a(i) else 1e12"), program("0.3 if Q_a(i) else 1e12")).proved
    assert not verify(program("0.31 if Q_a(i) else 1e12"), program("0.3 if Q_a(i) else 1e12")).equal


def test_alphabets():
    bare, wider = rasp.parse('y(i) := tokens(i) != "b"'), rasp.parse('@alphabet "c", "b", "a"\ny(i) := Q_a(i)')
    assert verify(bare, program("Q_a(i)")).proved
    assert verify(bare, wider).counterexample == ["c"]
    assert verify(program("Q_a(i)"), wider, alphabet="ab").proved
    assert verify(rasp.parse("@alphabet 1, 0\ny(i) := Q_1(i)"), regex(".*1", "01")).proved
    with pytest.raises(rasp.RaspError, match="alphabets differ"):
        verify(program("Q_a(i)"), wider)
    with pytest.raises(rasp.RaspError, match="neither side has an alphabet"):
        verify(bare, bare)


def decoder(next_token, halt="b", output="Q_a(i)"):
    return rasp.parse(f'{AB}@next n\n@halt "{halt}"\nn(i) := {next_token}\ny(i) := {output}')


def test_decoders_must_agree_on_the_next_token():
    assert verify(decoder("tokens(i)"), decoder('"a" if Q_a(i) else "b"')).proved
    assert verify(decoder("tokens(i)"), decoder('"a"')).difference.outputs == ("n", "n")
    assert verify(decoder('"a"'), regex(".*a"), output="y").proved


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: verify(program("tokens(i)"), regex("a")), "not Boolean"),
        (lambda: verify(program("Q_a(i)"), "a*"), "not str"),
        (lambda: verify(program("Q_a(i)"), regex("c")), "not in the alphabet"),
        (lambda: verify(regex("a", "a"), regex("a"), max_states=0), "max_states must be"),
        (lambda: verify(regex("a", "a"), regex("a"), output="y"), "neither side is a program"),
        (lambda: verify(decoder('"a"'), regex("a"), steps=-1), "number of steps"),
        (lambda: verify(decoder('"a"', output="n(i)"), decoder('"a"', halt="a")), "halt on different tokens"),
    ],
)
def test_refusals(make, cause):
    with pytest.raises(rasp.RaspError, match=cause):
        make()


def test_programs_with_a_max_len_are_compared_that_far():
    late = f"{AB}{COUNTS}y(i) := a(i) > b(i) or a(i) == b(i) == 10"
    majority = rasp.parse(f"{AB}{COUNTS}y(i) := a(i) > b(i)")
    assert len(verify(rasp.parse("@max_len 20\n" + late), majority).counterexample) == 20
    for result in (
        verify(rasp.parse("@max_len 19\n" + late), majority),
        verify(program("Q_a(i)\n@max_len 19"), regex(".*a")),
    ):
        assert result.proved and "up to the program's max_len of 19" in str(result)


def test_a_large_alphabet_is_not_split_by_token():
    previous = rasp.parse('@alphabet ["t%d" % k for k in range(520)]\ny(i) := rightmost [j < i] tokens(j) : "t0"')
    assert verify(previous, previous.compile()).proved


def test_the_budget_bounds_work_as_well_as_states(monkeypatch):
    monkeypatch.setattr(work_budget, "_WORK_PER_STATE", 1)
    with pytest.raises(rasp.RaspError, match="more work than the budget"):
        rasp.parse(chain(100, "left")).to_dfa()
