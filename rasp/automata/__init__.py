"""Regular languages: the ways to write one, its minimal automaton, and what follows from that."""

from rasp.automata.dfa import Cycle, Dfa, automaton
from rasp.automata.patterns import Regex, regex
from rasp.automata.tables import MAX_STATES
from rasp.automata.temporal import ltl

__all__ = ["MAX_STATES", "Cycle", "Dfa", "Regex", "automaton", "ltl", "regex"]
