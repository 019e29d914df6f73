"""A program's automaton and its circuits."""

from __future__ import annotations

from rasp.checker import describe, require_dialect
from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.proofs.automata import MAX_STATES, Budget, require_whole
from rasp.proofs.circuit import Circuit
from rasp.proofs.dfa import Dfa, dfa_of
from rasp.proofs.of_program import gives_verdict, program_machine
from rasp.proofs.symbols import Alphabet, choose_alphabet
from rasp.proofs.wiring import Cases, Wiring


def to_dfa(
    built: Built, *, output: str | None = None, alphabet: Alphabet | None = None, max_states: int = MAX_STATES
) -> Dfa:
    """The minimal automaton of a `brasp` recogniser. A word whose verdict is a fault is not accepted."""
    budget, binding = Budget(max_states), _one_pass(built, output)
    try:
        require_dialect(built, binding.node, "brasp", ("periodic",))
    except RaspError as error:
        hint = "`verify` can still search for a difference, and a crasp program has circuits"
        raise RaspError(f"only a brasp program has an automaton: {error.message}", error.origin, hint) from None
    if not gives_verdict(built, binding.node):
        raise RaspError(f"`{binding.name}` is not Boolean, so it recognises no language", binding.origin)
    tokens = choose_alphabet(built.alphabet, alphabet, "the program")
    return dfa_of(program_machine(built.graph, binding.node, tokens, budget).at_end().whole(budget), tokens)


def to_circuit(built: Built, length: int, *, output: str | None = None, alphabet: Alphabet | None = None) -> Circuit:
    """An AC0 circuit for a `brasp` program and a TC0 circuit for a `crasp` one, on words of that length."""
    require_whole(length, "the length")
    binding = _one_pass(built, output)
    if describe(built, binding.node).dialect == "rasp":
        try:
            require_dialect(built, binding.node, "crasp", ("periodic", "local"))
        except RaspError as error:
            message = f"only brasp and crasp programs have circuits, and `{binding.name}` is neither: {error.message}"
            raise RaspError(message, error.origin) from None
    tokens = choose_alphabet(built.alphabet, alphabet, "the program")
    wiring = Wiring(built.graph, tokens, int(length))
    outputs: list[Cases] = wiring.outputs(binding.node)
    if boolean := gives_verdict(built, binding.node):
        outputs = [((True, wiring.truth(cases)),) for cases in outputs]
    return Circuit(tokens, list(wiring.gates.wires), outputs, boolean)


def _one_pass(built: Built, output: str | None) -> Binding:
    if built.next and output is None:
        hint = "name an output to take one pass of it"
        raise RaspError("a decoder's verdict comes after generation, which has no automaton or circuit", hint=hint)
    return built.select(output)
