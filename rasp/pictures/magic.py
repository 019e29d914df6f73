"""The `%%rasp` cell of IPython and Jupyter."""

from __future__ import annotations

import keyword
from collections.abc import Callable
from importlib import import_module
from typing import Any

from rasp.errors import RaspError


def register(ipython: Any, parse: Callable[[str], object]) -> None:
    def define(line: str, cell: str) -> object:
        """`%%rasp NAME` checks the cell as a program, binds it to NAME, or else to `program`, and displays it."""
        # IPython shows this kind of error without a traceback.
        usage_error = import_module("IPython.core.error").UsageError
        name = line.strip() or "program"
        if not name.isidentifier() or keyword.iskeyword(name):
            raise usage_error(f"`{name}` is not a Python name\nhint: write %%rasp NAME, and the program below it")
        try:
            program = parse(cell)
        except RaspError as error:
            raise usage_error(str(error)) from None
        ipython.user_ns[name] = program
        return program

    ipython.register_magic_function(define, "cell", "rasp")
