"""Claims about all lengths: automata, equivalence of programs and of weights, circuits. See docs/proofs.md."""

from rasp.proofs.automata import MAX_STATES
from rasp.proofs.circuit import Circuit
from rasp.proofs.dfa import Cycle, Dfa, automaton
from rasp.proofs.patterns import Regex, regex
from rasp.proofs.programs import to_circuit, to_dfa
from rasp.proofs.temporal import ltl
from rasp.proofs.verification import Verification, verify

__all__ = [
    "MAX_STATES",
    "Circuit",
    "Cycle",
    "Dfa",
    "Regex",
    "Verification",
    "automaton",
    "ltl",
    "regex",
    "to_circuit",
    "to_dfa",
    "verify",
]
