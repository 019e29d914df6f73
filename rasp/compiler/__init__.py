"""From the graph to the weights of a transformer that equals it. docs/compilation.md explains the constructions."""

from rasp.compiler.driver import compile_program

__all__ = ["compile_program"]
