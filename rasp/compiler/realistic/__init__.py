"""The second lowering: a graph to the dense weights of an ordinary pre-norm transformer, with an error bound.

`lowering` turns the graph into `slots`, by `tables` and `heads`. `layout` places them, `bound` checks that no error can
change an answer, and `tensors` writes the weights. `assembly` runs those steps.
"""

from rasp.compiler.realistic.assembly import realistic_weights

__all__ = ["realistic_weights"]
