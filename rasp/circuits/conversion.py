"""Which programs have circuits, and the circuit of one."""

from __future__ import annotations

from rasp.alphabets import Alphabet, choose_alphabet
from rasp.automata.tables import require_whole
from rasp.checker import describe, gives_verdict, one_pass, require_dialect
from rasp.circuits.circuit import Circuit
from rasp.circuits.of_program import Cases, Wiring
from rasp.errors import RaspError
from rasp.graph.built import Built


def to_circuit(built: Built, length: int, *, output: str | None = None, alphabet: Alphabet | None = None) -> Circuit:
    """An AC0 circuit for a `brasp` program and a TC0 circuit for a `crasp` one, on words of that length."""
    require_whole(length, "the length")
    binding = one_pass(built, output)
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
