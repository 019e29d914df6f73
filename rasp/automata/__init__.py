"""Regular languages: the ways to write one, its minimal automaton, and what follows from that."""

from rasp.automata.classes import Classification, classify
from rasp.automata.dfa import Cycle, Dfa
from rasp.automata.finding import Formula, find_alphabet
from rasp.automata.patterns import Regex, regex
from rasp.automata.readers.automaton_files import AUTOMATON_SUFFIXES, automaton, load_automaton
from rasp.automata.readers.first_order import logic
from rasp.automata.readers.parsing import MAX_FORMULA_LENGTH, LanguageWarning
from rasp.automata.readers.temporal import ltl
from rasp.automata.tables import MAX_STATES

__all__ = [
    "AUTOMATON_SUFFIXES",
    "MAX_FORMULA_LENGTH",
    "MAX_STATES",
    "Classification",
    "Cycle",
    "Dfa",
    "Formula",
    "LanguageWarning",
    "Regex",
    "automaton",
    "classify",
    "find_alphabet",
    "load_automaton",
    "logic",
    "ltl",
    "regex",
]
