"""Any language that a user holds, as its minimal automaton, and the questions that are answered from that."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rasp import automata
from rasp.alphabets import Alphabet
from rasp.errors import RaspError
from rasp.runners import Runnable, runner_of

if TYPE_CHECKING:
    from rasp.program import Program


def program_of(model: Any) -> Program:
    """A program that equals the model on every word that it takes."""
    from rasp.program import decompile

    program = decompile(model)
    if (limit := runner_of(program).max_len) not in (None, model.max_len):
        raise RaspError(f"the model takes longer words than the {limit:,} tokens to which its tensors can be read")
    return program


def to_dfa(language: Any, alphabet: Alphabet | None = None, max_states: int = automata.MAX_STATES) -> automata.Dfa:
    """Of a program, a model, a pattern or an automaton."""
    if isinstance(language, Runnable) and runner_of(language).kind == "model":
        language = program_of(language)
    if not hasattr(language, "to_dfa"):
        raise RaspError(
            f"a language is a program, a model, a pattern or an automaton, not {type(language).__name__}",
            hint="use rasp.regex, rasp.logic, rasp.load_automaton, rasp.load or rasp.parse; "
            "for temporal logic, rasp.parse(rasp.ltl(formula))",
        )
    dfa: automata.Dfa = language.to_dfa(alphabet=alphabet, max_states=max_states)
    return dfa


def classify(
    language: Any, *, alphabet: Alphabet | None = None, max_states: int = automata.MAX_STATES
) -> automata.Classification:
    """Which kinds of transformer can recognise a regular language, with a witness against each that cannot."""
    return automata.classify(to_dfa(language, alphabet, max_states), max_states)
