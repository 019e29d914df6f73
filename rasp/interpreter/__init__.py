"""Graph and word to values, in numpy."""

from rasp.interpreter.evaluation import Evaluation
from rasp.interpreter.interpreter import Interpreter

__all__ = ["Evaluation", "Interpreter"]
