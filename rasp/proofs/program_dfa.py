"""A program's automaton."""

from __future__ import annotations

from rasp.alphabets import Alphabet, choose_alphabet
from rasp.automata.dfa import Dfa, dfa_of
from rasp.automata.tables import MAX_STATES, Budget
from rasp.checker import gives_verdict, one_pass, require_dialect
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.proofs.finite_state.program_machine import program_machine


def to_dfa(
    built: Built, *, output: str | None = None, alphabet: Alphabet | None = None, max_states: int = MAX_STATES
) -> Dfa:
    """The minimal automaton of a `brasp` recogniser. A word whose verdict is a fault is not accepted."""
    budget, binding = Budget(max_states), one_pass(built, output)
    try:
        require_dialect(built, binding.node, "brasp", ("periodic",))
    except RaspError as error:
        hint = "`verify` can still search for a difference, and a crasp program has circuits"
        raise RaspError(f"only a brasp program has an automaton: {error.message}", error.origin, hint) from None
    if not gives_verdict(built, binding.node):
        raise RaspError(f"`{binding.name}` is not Boolean, so it recognises no language", binding.origin)
    tokens = choose_alphabet(built.alphabet, alphabet, "the program")
    return dfa_of(program_machine(built.graph, binding.node, tokens, budget).at_end().whole(budget), tokens)
