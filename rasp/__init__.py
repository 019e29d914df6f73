"""A language for thinking about what transformers can compute, with an exact compiler to their weights."""

import sys as _sys
from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from rasp.errors import OutOfSteps, RaspError

if _TYPE_CHECKING:
    from rasp.automata import automaton, load_automaton, logic, ltl, regex
    from rasp.circuits import load_circuit
    from rasp.data import evaluate, next_tokens, sample
    from rasp.importers import from_tracr
    from rasp.languages import classify
    from rasp.model import Model, load_model
    from rasp.program import Program, decompile, load, parse
    from rasp.proofs import verify
    from rasp.synthesis import synthesize

__all__ = [
    "Model",
    "OutOfSteps",
    "Program",
    "RaspError",
    "automaton",
    "classify",
    "decompile",
    "evaluate",
    "from_tracr",
    "load",
    "load_automaton",
    "load_circuit",
    "load_model",
    "logic",
    "ltl",
    "next_tokens",
    "parse",
    "regex",
    "sample",
    "synthesize",
    "verify",
]

# Imported at first use, so that a command pays only for the parts that it needs.
_HOMES = {
    **dict.fromkeys(["Model", "load_model"], "rasp.model"),
    **dict.fromkeys(["Program", "decompile", "load", "parse"], "rasp.program"),
    **dict.fromkeys(["automaton", "load_automaton", "logic", "ltl", "regex"], "rasp.automata"),
    **dict.fromkeys(["evaluate", "next_tokens", "sample"], "rasp.data"),
    "classify": "rasp.languages",
    "from_tracr": "rasp.importers",
    "load_circuit": "rasp.circuits",
    "synthesize": "rasp.synthesis",
    "verify": "rasp.proofs",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'rasp' has no attribute {name!r}")
    return getattr(_import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(ipython: object) -> None:
    """Adds the `%%rasp` cell to IPython."""
    from rasp.pictures.magic import register

    register(ipython, lambda text: _import_module("rasp.program").parse(text))


# In a notebook, `import rasp` is enough.
if _ipython := getattr(_sys.modules.get("IPython"), "get_ipython", lambda: None)():
    load_ipython_extension(_ipython)
