"""Claims about all lengths: the equivalence of programs, weights and automata. See docs/proofs.md."""

from rasp.proofs.finite_state.program_machine import reachable_values
from rasp.proofs.program_dfa import to_dfa
from rasp.proofs.results import Verification
from rasp.proofs.verification import verify

__all__ = ["Verification", "reachable_values", "to_dfa", "verify"]
