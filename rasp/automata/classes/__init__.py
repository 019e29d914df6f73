"""Which kinds of transformer can recognise a regular language, decided on its minimal automaton."""

from rasp.automata.classes.classification import Classification, classify
from rasp.automata.classes.counting import Round, counting_round, counting_rounds, merged_on_last_token
from rasp.automata.classes.solvability import prime_series
from rasp.automata.components import components

__all__ = [
    "Classification",
    "Round",
    "classify",
    "components",
    "counting_round",
    "counting_rounds",
    "merged_on_last_token",
    "prime_series",
]
