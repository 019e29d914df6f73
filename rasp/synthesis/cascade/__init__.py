"""The holonomy cascade. `levels` has the loop, and the other files each have one of its steps."""

from rasp.synthesis.cascade.levels import Cascade, Form, Limits
from rasp.synthesis.cascade.memories import Rounding

__all__ = ["Cascade", "Form", "Limits", "Rounding"]
