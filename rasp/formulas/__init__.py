"""A `brasp` program as a formula of temporal or first-order logic.

`translation` turns the graph into the shared formulas of `temporal`, and `notations` writes those out in either logic.
"""

from rasp.formulas.conversion import to_logic, to_ltl

__all__ = ["to_logic", "to_ltl"]
