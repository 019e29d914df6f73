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
    """The minimal automaton of a finite-state recogniser. A word whose verdict is a fault is not accepted.

    Under a `@max_len`, it is the only automaton so small that agrees with the program on all the words that it takes.
    """
    budget, binding = WorkBudget(max_states), one_pass(built, output)
    if not gives_verdict(built, binding.node):
        raise RaspError(f"`{binding.name}` is not Boolean, so it recognises no language", binding.origin)
    tokens = choose_alphabet(built.alphabet, alphabet, "the program")
    dfa = dfa_of(program_machine(built, binding, tokens, budget).at_end().whole(budget.sizes), tokens)
    # Two automata of up to n states that agree on all words of 1 to 2n - 1 tokens agree on every word.
    if built.max_len and built.max_len < (needed := 2 * len(dfa) - 1):
        raise RaspError(
            f"words of up to {built.max_len:,} tokens, which is the max_len, do not settle an automaton: "
            f"the one found has {len(dfa):,} states, and so needs words of up to {needed:,}",
            hint="raise or remove the limit if longer words are meant too; `verify` compares within it",
        )
    return dfa
