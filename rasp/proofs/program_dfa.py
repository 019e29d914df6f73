"""A program's automaton."""

from __future__ import annotations

from rasp.alphabets import Alphabet, choose_alphabet
from rasp.automata.dfa import Dfa, dfa_of
from rasp.automata.tables import MAX_STATES
from rasp.checker import gives_verdict, one_pass
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.proofs.finite_state.program_machine import program_machine
from rasp.proofs.work_budget import WorkBudget


def to_dfa(
    built: Built, *, output: str | None = None, alphabet: Alphabet | None = None, max_states: int = MAX_STATES
) -> Dfa:
    """The minimal automaton of a finite-state recogniser. A word whose verdict is a fault is not accepted."""
    budget, binding = WorkBudget(max_states), one_pass(built, output)
    if not gives_verdict(built, binding.node):
        raise RaspError(f"`{binding.name}` is not Boolean, so it recognises no language", binding.origin)
    tokens = choose_alphabet(built.alphabet, alphabet, "the program")
    return dfa_of(program_machine(built, binding, tokens, budget).at_end().whole(budget.sizes), tokens)
