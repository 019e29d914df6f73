"""A language as a machine that reads from the left: an automaton if it has one, or else a system of counters.

A state is a row of integers whose last entry is the verdict on the word so far. Prefixes that reach the same state
behave alike from then on, so words can be counted by state.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rasp.automata.tables import Undecided
from rasp.data.rewrites import read_at_the_end, without_quotients
from rasp.data.subject import MAX_LENGTH, Subject, Verdict
from rasp.graph.built import Built
from rasp.proofs.by_automata import SideMachines
from rasp.proofs.comparands import Comparand, ProgramComparand
from rasp.proofs.comparison import Comparison
from rasp.proofs.counters.encoding import Encoder
from rasp.proofs.counters.normal_forms import Terms
from rasp.proofs.counters.system import CounterSystem, Vectors
from rasp.proofs.work_budget import WorkBudget

# The automaton of a program that counts may well not exist, so it gets only these shares of the work and states.
_BEFORE_COUNTERS, _AFTER_COUNTERS = (1 / 400, 1000), (1 / 40, 5000)
_LEAST_READ = 100  # the tokens to which a model's tensors are read


@dataclass(frozen=True)
class Machine:
    start: Vectors  # one state
    step: Callable[[Vectors], Vectors]  # for each state and each letter, the next state; it may raise `Undecided`
    letters: int
    states: int | None  # of an automaton, not counting the verdict
    cost: int = 1  # of one move, where an automaton's is 1


def machine_of(subject: Subject, longest: int | None, max_states: int) -> Machine:
    """It holds on words up to that length, or on all that the subject takes. Raises `Undecided` if there is none."""
    budget = WorkBudget(max_states)
    if subject.decodes:
        raise Undecided("a decoder's verdict comes after generation")
    side = subject.side
    comparison = Comparison((side, side), subject.tokens, one_pass=True)
    if longest is not None:
        side.compared_to = min(max(longest, _LEAST_READ), subject.max_len or max(longest, _LEAST_READ))
    if not side.counts:
        return _automaton(comparison, budget)
    with suppress(Undecided):
        return _automaton(comparison, budget.share(*_BEFORE_COUNTERS))
    try:
        return _counters(side, subject)
    except Undecided:
        for causal in _rewritten(side, subject, longest or MAX_LENGTH):
            with suppress(Undecided):
                return _counters(ProgramComparand(causal), subject)
        with suppress(Undecided):
            return _automaton(comparison, budget.share(*_AFTER_COUNTERS))
        raise


def _rewritten(side: Comparand, subject: Subject, longest: int) -> Iterator[Built]:
    if isinstance(side, ProgramComparand):
        yield (built := without_quotients(side.runner.built, subject.tokens, longest))
        if causal := read_at_the_end(built, subject.tokens):
            yield causal


def _automaton(comparison: Comparison, budget: WorkBudget) -> Machine:
    machine = SideMachines(comparison, budget).of(comparison.sides[0], "output").at_end().whole(budget.sizes)
    verdicts = np.array([Verdict.NONE if value is None else Verdict(bool(value)) for value in machine.values])
    table = np.stack([machine.left, verdicts[machine.cells.codes[:, :, 0]]], axis=2).astype(np.int64)
    return Machine(np.array([0, Verdict.NONE]), lambda states: table[states[:, 0]], table.shape[1], len(table))


def _counters(side: Comparand, subject: Subject) -> Machine:
    encoder = Encoder(terms := Terms(len(subject.tokens)))
    output = side.terms("output", subject.tokens, encoder)
    assert output is not None
    value = output if output.whole else encoder.tabulated(lambda row: bool(row[0]), [output])
    faulty = terms.any(output.fault, terms.once(output.fault))
    accepted = terms.all(encoder.holds(value), terms.negation(faulty))
    system = CounterSystem([terms.sum((Verdict.ACCEPT.value, accepted), (Verdict.NONE.value, faulty))], terms.letters)

    def step(states: Vectors) -> Vectors:
        return np.concatenate(system.step(states[:, :-1]), axis=2)

    cost = 1 + len(system.terms) // 40 + len(system.registers) // 8
    return Machine(np.append(system.start, Verdict.NONE), step, terms.letters, None, cost)


def sorted_rows(rows: Vectors) -> tuple[Vectors, Vectors]:
    """An order in which equal rows stand together, and where in it each group starts."""
    lows = rows.min(axis=0)
    sizes = rows.max(axis=0) - lows + 1
    if np.log2(sizes).sum() < 62:  # sorting one number for each row is much faster than sorting the rows
        keys = (rows - lows) @ (sizes.cumprod() // sizes)
        order = keys.argsort(kind="stable")
        keys = keys[order]
        differs = keys[1:] != keys[:-1]
    else:
        order = np.lexsort(rows.T)
        differs = np.diff(rows[order], axis=0).any(axis=1)
    return order, np.concatenate([[0], differs.nonzero()[0] + 1])
