"""Which kinds of transformer can recognise a regular language, decided on its minimal automaton."""

from rasp.automata.classes.classification import Classification, classify
from rasp.automata.classes.counting import Round, counting_round, merged_on_last_token
from rasp.automata.components import components

__all__ = [
    "Classification",
    "Round",
    "classify",
    "components",
    "counting_round",
    "merged_on_last_token",
]
