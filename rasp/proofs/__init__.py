"""Claims about all lengths: the equivalence of programs, weights and automata. See docs/proofs.md."""

from rasp.proofs.programs import to_dfa
from rasp.proofs.verification import Verification, verify

__all__ = ["Verification", "to_dfa", "verify"]
