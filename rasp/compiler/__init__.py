"""From the graph to the weights of a transformer that equals it. docs/compilation.md explains the constructions."""

from rasp.compiler.driver import compile_program, print_stages

__all__ = ["compile_program", "print_stages"]
