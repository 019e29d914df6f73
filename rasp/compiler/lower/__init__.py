"""Stage 2: the head form in, the register form out. `strategy.py` chooses the construction for each node."""

from rasp.compiler.lower.outputs import lower

__all__ = ["lower"]
