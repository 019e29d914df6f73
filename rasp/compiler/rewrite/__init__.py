"""Stage 1: a program's graph in, the head form out. Nothing here knows of registers or weights."""

from rasp.compiler.rewrite.rewriter import rewrite

__all__ = ["rewrite"]
