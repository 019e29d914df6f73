"""Proofs about programs that need their counts."""

import random
import re

import numpy as np
import pytest

import rasp
from rasp import regex, verify
from rasp.automata.tables import Undecided
from rasp.proofs.counters import reachability
from rasp.proofs.counters.encoding import Encoder
from rasp.proofs.counters.normal_forms import Terms
from rasp.proofs.counters.program_terms import program_terms
from rasp.proofs.counters.system import CounterSystem
from tests.proofs.counting_programs import Twins, equal_pair
from tests.support.extras import require
from tests.support.languages import words_up_to
from tests.support.literal import literal_run

COUNTS = '@alphabet "a", "b", "c"\n' + "".join(f"{x}(i) := count [j <= i] Q_{x}(j)\n" for x in "abc")
DYCK = "a(i) == b(i) and forall [j <= i] (a(j) >= b(j))"


def program(definition):
    return rasp.parse(f"{COUNTS}y(i) := {definition}")


@pytest.fixture
def without_z3(monkeypatch):
    monkeypatch.setattr(reachability, "find_spec", lambda name: None)


@pytest.fixture
def z3_at_once(monkeypatch):
    """No search comes before z3, so every answer is its own."""
    require("z3")
    monkeypatch.setattr(reachability, "_SHORT_SEARCH", 0)
    monkeypatch.setattr("rasp.proofs.word_search._QUICK_TOKENS", 0)


def check_systems(seeds):
    """How many programs had a system. It must agree with the literal evaluator at every position, faults included."""
    found = 0
    for seed in seeds:
        rng = random.Random(seed)
        source = rng.choice(Twins(rng, wild=seed % 4 > 0).sources(rng.randint(1, 2)))
        built = rasp.parse(source)._built
        for binding in built.sequences.values():
            try:
                output = program_terms(built, binding, built.alphabet, Encoder(Terms(3)))
            except Undecided:
                continue
            found += binding is built.output or binding.node is built.output.node
            system = CounterSystem([output.term, output.fault], 3)
            for _ in range(3):
                word, vector, values = rng.choices("abc", [rng.random() ** 2 for _ in "abc"], k=16), system.start, []
                for letter in map("abc".index, word):
                    vector, (value, fault) = (part[0, letter] for part in system.step(vector[None]))
                    values.append(None if fault else value)
                assert not output.whole or values == literal_run(built, word, binding.name), (
                    source,
                    binding.name,
                    word,
                )
    return found


def test_systems_of_random_programs_at_every_position():
    assert check_systems(range(12)) >= 5


def test_a_register_that_cannot_matter_is_forgotten():
    built = program(DYCK)._built
    encoder = Encoder(Terms(len(built.alphabet)))
    system = CounterSystem([program_terms(built, built.output, built.alphabet, encoder).term], len(built.alphabet))
    vectors = system.start[None]
    for _ in range(6):
        following, verdicts = system.step(vectors)
        vectors = np.unique(following.reshape(-1, len(system.registers)), axis=0)
    assert len(vectors) == 8  # the depths 0 to 6, and one for every word that has failed
    assert verdicts.sum() == 2  # c at depth 0, and b at depth 1


def check_mutants(seeds, length=6):
    """The outcomes of random programs against their twins with one small change, each held to all short words."""
    outcomes = []
    for seed in seeds:
        rng = random.Random(seed)
        one, other = Twins(rng, wild=seed % 3 == 0).sources(rng.randint(1, 2))
        spots = list(re.finditer(r"(?<= )(\d|>=|<=|and|or)(?=[ )])", other))
        spot = rng.choice(spots)
        changed = {">=": ">", "<=": "<", "and": "or", "or": "and"}.get(spot[0]) or str(int(spot[0]) + 1)
        sides = [rasp.parse(source) for source in (one, other[: spot.start()] + changed + other[spot.end() :])]
        result = verify(*sides, search_length=8, max_states=300)

        def verdict(side, word):
            values = literal_run(side._built, word)
            return None if None in values else values[-1]

        long = ["".join(rng.choices("abc", [rng.random() ** 2 for _ in "abc"], k=25)) for _ in range(6)]
        shorter = words_up_to("abc", min(length, len(result.counterexample) - 1) if result.shortest else length)
        for word in shorter if result.shortest else [*shorter, *long] if result.proved else []:
            assert verdict(sides[0], word) == verdict(sides[1], word), (seed, word)
        if not result.equal:
            assert verdict(sides[0], result.counterexample) != verdict(sides[1], result.counterexample), seed
        assert "does not show" not in (result.reason or ""), seed
        outcomes.append("proved" if result.proved else "unproved" if result.equal else "different")
    return outcomes


@pytest.mark.usefixtures("z3_at_once")
def test_random_mutants():
    assert set(check_mutants(range(5), length=3)) >= {"proved", "different"}


def test_random_pairs_that_are_equal_by_construction():
    require("z3")
    results = [verify(*equal_pair(random.Random(seed), 1 + seed), search_length=8, max_states=50) for seed in range(3)]
    assert all(result.proved for result in results)


@pytest.mark.usefixtures("z3_at_once")
@pytest.mark.parametrize(
    ("definition", "length"),
    [
        ("a(i) == 37 * c(i) and b(i) == 91 * c(i)", 129),
        ("a(i) - b(i) == 3000 and c(i) > a(i) and Q_b(i)", 6004),
        ("count [j <= i] (Q_a(j) and j % 2 == 1) == b(i) + 50", 100),
        ("count [j <= i] (Q_a(j) and j >= 7) > 2 * b(i) + 30 and a(i) == 31", 38),
        ("count [j <= i] (Q_a(j) and exists k [k == j - 1] Q_b(k)) - c(i) == 40", 80),
        ("2 * a(i) - 4 * b(i) == 6 * c(i) + 1", None),
        ("count [j <= i] (Q_a(j) and j % 2 == 1) > count [j <= i] (j % 2 == 0)", None),
        # Counts of moves that balance, but only by a cycle that no word reaches.
        ("count [j <= i] (Q_a(j) and exists k [k < j] Q_b(k)) > c(i) and b(i) == 0", None),
    ],
)
def test_depth_one_is_decided_with_a_shortest_counterexample(definition, length):
    sides = program(definition), program("a(i) + 1 < b(i) < a(i)")
    result = verify(*sides)
    assert result.searched is None
    assert (
        result.proved
        if length is None
        else len(result.counterexample) == length and sides[0].accepts(result.counterexample)
    )


def test_a_counterexample_that_is_too_long_to_write_is_no_proof():
    require("z3")
    with pytest.raises(rasp.RaspError, match="1,000,000,000 tokens"):
        verify(program("a(i) - b(i) == 10 ^ 9"), program("False and a(i) > 0"), max_states=100)


@pytest.mark.usefixtures("z3_at_once")
def test_an_invariant_proves_what_no_shared_counter_does():
    one = program("forall [j <= i] (a(j) >= b(j) and b(j) >= c(j))")
    other = program("forall [j <= i] (a(j) >= b(j) and b(j) >= c(j) and a(j) >= c(j)) and a(i) - c(i) >= 0")
    assert verify(one, other).proved
    assert verify(program("count [j <= i] (a(j) > b(j)) <= i + 1 - c(i)"), regex(".*")).counterexample == ["a", "c"]


@pytest.mark.usefixtures("z3_at_once")
def test_an_invariant_is_not_taken_on_trust(monkeypatch):
    from rasp.proofs.counters.invariants import Invariants

    monkeypatch.setattr(Invariants, "_spacer", lambda self, known: self._now[0] <= 5)
    result = verify(
        program(DYCK), program(f"{DYCK} and forall [j <= i] (a(j) - b(j) < 30)"), search_length=8, max_states=20
    )
    assert not result.proved and "did not pass its check" in result.reason


@pytest.mark.usefixtures("z3_at_once")
def test_the_fault_of_a_program_that_looks_ahead_does_not_outlast_its_word():
    """Both have a fault on `c`, and only the causal one has on `ca`."""
    table = '{"a": True, "b": True}[tokens(i)]'
    ahead = program(f"{table} if not exists [j > i] True else True")
    causal = program(f"{table} and (a(i) - b(i) >= 0 or 2 * a(i) < 3 * b(i))")
    assert verify(ahead, causal).counterexample == ["c", "a"]


@pytest.mark.parametrize("rare", ["a(j) - b(j) == 300", "a(j) == b(j) + 40 and c(j) == b(j) + 30"])
def test_mutants_that_differ_only_on_long_words_are_never_proved(rare, monkeypatch):
    monkeypatch.setattr(reachability, "_Z3_RESOURCES", 2)
    result = verify(program(DYCK), program(f"{DYCK} and not exists [j <= i] ({rare})"), search_length=20, max_states=99)
    assert not result.proved


@pytest.mark.usefixtures("without_z3")
def test_without_z3_the_vectors_are_searched(monkeypatch):
    monkeypatch.setattr("rasp.proofs.word_search._SHORT_TOKENS", 4096)
    one = program("forall [j <= i] (a(j) >= b(j) and b(j) >= c(j))")
    other = program("forall [j <= i] (a(j) >= b(j) and b(j) >= c(j)) and a(i) >= c(i)")
    result = verify(one, other, search_length=250, max_states=50)
    assert (result.proved, result.exhaustive_to) == (False, 250)
    assert ".[prove]" in str(result) and "counter vectors: all up to length 250" in str(result)
    assert len(verify(program("a(i) == 5 * b(i) == 35 * c(i)"), program("a(i) < 0")).counterexample) == 43


@pytest.mark.usefixtures("without_z3")
def test_programs_that_share_their_counters_need_no_solver():
    other = "2 * a(i) + c(i) >= i + 1 and not a(i) - b(i) >= 1 and count [j <= i] (b(j) > a(j)) == 0"
    assert verify(program(DYCK), program(other)).proved
