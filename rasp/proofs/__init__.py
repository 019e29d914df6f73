"""Claims about all lengths: automata, equivalence of programs and of weights, circuits.

`verify(a, b, *, output=None, alphabet=None, max_states=, search_length=, seed=0) -> Verification`
    Each side is a Program, a Model, a `Regex` or a `Dfa`. `str(result)` is the report. `.equal`, `.proved` (only if
    equal), `.counterexample`, `.shortest`, `.compared`, `.searched`, `.reason`; and with a counterexample
    `.difference`, whose `.values`, `.outputs` and `.position` are what is needed to show both traces.
`regex(pattern, alphabet=None) -> Regex`
    `.to_dfa(alphabet=None, max_states=)`, `.accepts(word)`, `.is_star_free()`, `.cycle()`.
`to_dfa(built, *, output=None, alphabet=None, max_states=) -> Dfa`, `automaton(json_text_or_dict_or_dfa) -> Dfa`
    `len(dfa)`, `.table()`, `.to_json()`, `.to_dot()`, `.accepts(word)`, `.is_empty()`, `.shortest_word()`,
    `.is_star_free()`, and `.cycle()`: None, or a `Cycle` with `.word`, `.states` and `.prefix`.
`to_circuit(built, length, *, output=None, alphabet=None) -> Circuit`
    `.length`, `.depth`, `.size`, `.wire_count`, `.gate_counts`, `.family`, `.run`, `.accepts` and their batch forms,
    `.to_dot()`, `.to_verilog()`.
`ltl(formula, alphabet=None, *, at=None) -> str`
    The source text of a `brasp` program.

An alphabet is a string, with a token per character, or a list of tokens. Every fault is a `RaspError`.
"""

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
