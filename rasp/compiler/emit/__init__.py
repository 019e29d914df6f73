"""Stage 3: the register form in, the header and tensors of a model file out."""

from rasp.compiler.emit.tensors import emit, parameter_count

__all__ = ["emit", "parameter_count"]
