"""Boolean circuits for the words of one length."""

from rasp.circuits.blif import load_circuit
from rasp.circuits.circuit import Circuit
from rasp.circuits.conversion import to_circuit

__all__ = ["Circuit", "load_circuit", "to_circuit"]
