"""Graph and words to values.

`Interpreter` plans the order of the nodes, and `sequences` computes each one. The folders build on one another:
`columns` holds values, `pairs` finds what a condition selects, `attention` reduces that, and `decoding` generates.
"""

from rasp.interpreter.evaluation import Evaluation
from rasp.interpreter.influence import Influence
from rasp.interpreter.interpreter import Interpreter

__all__ = ["Evaluation", "Influence", "Interpreter"]
