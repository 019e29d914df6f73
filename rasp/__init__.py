"""A language for thinking about what transformers can compute, with an exact compiler to their weights."""

from rasp.errors import OutOfSteps, RaspError

__all__ = ["OutOfSteps", "RaspError"]
