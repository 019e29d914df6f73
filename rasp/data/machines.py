"""A language as a machine that reads from the left: an automaton if it has one, or else a system of counters.

A state is a row of integers whose last entry is the verdict on the word so far. Prefixes that reach the same state
behave alike from then on, so words can be counted by state.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rasp.automata.tables import Undecided
from rasp.data.subject import Subject, Verdict
from rasp.graph.built import Built
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, walk
from rasp.graph.values import Values
from rasp.proofs.by_automata import SideMachines
from rasp.proofs.comparands import Comparand, ProgramComparand
from rasp.proofs.comparison import Comparison
from rasp.proofs.counters.encoding import Encoder
from rasp.proofs.counters.normal_forms import Terms
from rasp.proofs.counters.system import CounterSystem, Vectors
from rasp.proofs.work_budget import WorkBudget
from rasp.words import Atom

# The automaton of a program that counts may well not exist, so it gets only these shares of the work and states.
_BEFORE_COUNTERS, _AFTER_COUNTERS = (1 / 400, 1000), (1 / 40, 5000)
_LEAST_READ = 100  # the tokens to which a model's tensors are read
_TOTAL = {Op.EQ, Op.NE, Op.AND, Op.OR, Op.NOT, Op.IF, Op.TRUTH, Op.INDICATOR, Op.IN}
_TOTAL_ON_NUMBERS = {Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.LT, Op.LE, Op.GT, Op.GE, Op.MIN, Op.MAX}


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
        attempts = [partial(_automaton, comparison, budget.share(*_AFTER_COUNTERS))]
        if isinstance(side, ProgramComparand) and (causal := _read_at_the_end(side.runner.built, subject.tokens)):
            attempts.insert(0, partial(_counters, ProgramComparand(causal), subject))
        for attempt in attempts:
            with suppress(Undecided):
                return attempt()
        raise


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


def _read_at_the_end(built: Built, alphabet: Sequence[Atom]) -> Built | None:
    """The program with the mask `j <= i` on each attention that its verdict reads only at the last position.

    There the mask hides nothing, so `count [True]` becomes a counter. A fault at an earlier position would be lost,
    so a program that may have one gives None.
    """
    graph, output = built.graph.copy(), built.select(None)
    values = Values(alphabet)
    if any(_may_fault(node, values) for node in walk([output.node])):
        return None

    def at_i(node: Node) -> Iterable[Node]:
        return () if isinstance(node, Key) else node.inputs

    mask = graph.apply(Op.LE, graph.key(graph.position), graph.position)
    masked: dict[Node, Node] = {}
    for node in walk([output.node], inputs=at_i):
        parts = [masked[part] for part in at_i(node)]
        if isinstance(node, Attend):
            masked[node] = graph.attend(node.reducer, graph.all_of([mask, parts[0]]), parts[1], parts[2], node.origin)
        elif isinstance(node, Apply):
            masked[node] = graph.apply(node.op, *parts, table=node.table, strict=node.strict, origin=node.origin)
        else:
            masked[node] = node
    return replace(built, graph=graph, output=replace(output, node=masked[output.node]), next=None)


def _may_fault(node: Node, values: Values) -> bool:
    """Given inputs that have no fault. It errs on the side of True."""
    facts = values[node]
    if Kind.STR in facts.kind and facts.kind & Kind.NUMBER:
        return True
    if facts.by_token is not None:
        return None in facts.by_token
    on_numbers = all(Kind.STR not in values[part].kind for part in node.inputs)
    if isinstance(node, Attend):
        return not on_numbers and node.reducer not in (Reducer.LEFTMOST, Reducer.RIGHTMOST)
    if not isinstance(node, Apply) or node.op in _TOTAL:
        return False
    divides = node.op in (Op.MOD, Op.FLOORDIV) and isinstance(node.args[1], Const) and node.args[1].value != 0
    return not (on_numbers and (divides or node.op in _TOTAL_ON_NUMBERS))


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
