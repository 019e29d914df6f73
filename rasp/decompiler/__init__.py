"""Reads a program off a model's tensors and the shape of its layers, and nothing else. See docs/decompiling.md.

Start with `reading`, which follows the forward pass. `rounding` and `arithmetic` say what floats give in any order of
summation, `scores` and `heads` read attention, and `cases` and `expressions` keep tables and write them down.
"""

from rasp.decompiler.driver import program_of, read_program, source_of

__all__ = ["program_of", "read_program", "source_of"]
