"""Boolean circuits for the words of one length."""

from rasp.circuits.circuit import Circuit
from rasp.circuits.conversion import to_circuit

__all__ = ["Circuit", "to_circuit"]
