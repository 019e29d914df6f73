"""The `%%rasp` cell of IPython and Jupyter."""

from __future__ import annotations

import keyword
from importlib import import_module
from typing import TYPE_CHECKING, Any

import rasp

if TYPE_CHECKING:
    from rasp.program import Program


def register(ipython: Any) -> None:
    def define(line: str, cell: str) -> Program:
        """`%%rasp NAME` checks the cell as a program, binds it to NAME, or else to `program`, and displays it."""
        # IPython shows this kind of error without a traceback.
        usage_error = import_module("IPython.core.error").UsageError
        name = line.strip() or "program"
        if not name.isidentifier() or keyword.iskeyword(name):
            raise usage_error(f"`{name}` is not a Python name\nhint: write %%rasp NAME, and the program below it")
        try:
            program = rasp.parse(cell)
        except rasp.RaspError as error:
            raise usage_error(str(error)) from None
        ipython.user_ns[name] = program
        return program

    ipython.register_magic_function(define, "cell", "rasp")
