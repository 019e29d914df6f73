"""Which programs have circuits, and the circuit of one."""

from __future__ import annotations

from rasp.alphabets import Alphabet, choose_alphabet
from rasp.automata.tables import require_whole
from rasp.checker import describe, gives_verdict, one_pass
from rasp.circuits.circuit import Circuit
from rasp.circuits.logic import Cases
from rasp.circuits.of_program import Wiring
from rasp.errors import RaspError
from rasp.graph.built import Built


def to_circuit(built: Built, length: int, *, output: str | None = None, alphabet: Alphabet | None = None) -> Circuit:
    """For words of that length. It has majority gates only if the program counts, sums or averages."""
    require_whole(length, "the length")
    if error := built.past_max_len(length, "the circuit is asked to take"):
        raise error
    binding = one_pass(built, output)
    if "TC0" not in describe(built, binding.node).classes:
        raise RaspError(
            f"`{binding.name}` is not known to lie in TC0: it counts or averages, and also adds up fractions or has a "
            "variable exponent",
            binding.origin,
            hint="`round` the values before a sum or a mean, and fetch a single value with `leftmost`",
        )
    tokens = choose_alphabet(built.alphabet, alphabet, "the program")
    wiring = Wiring(built.graph, tokens, int(length))
    outputs: list[Cases] = wiring.outputs(binding.node)
    if boolean := gives_verdict(built, binding.node):
        outputs = [((True, wiring.logic.truth(cases)),) for cases in outputs]
    return Circuit(tokens, list(wiring.gates.wires), outputs, boolean)
