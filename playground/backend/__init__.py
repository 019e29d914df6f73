"""What the page asks of Python. A question is a function's name and its arguments, and both ways are JSON."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable
from typing import Any

from playground.backend import editing, languages, running
from rasp.errors import RaspError, within_memory

_FUNCTIONS: list[Callable[..., dict[str, Any]]] = [
    editing.colour,
    editing.check,
    editing.hover,
    editing.complete,
    editing.convert,
    running.run,
    running.run_weights,
    running.draw,
    running.model_file,
    languages.classify,
    languages.synthesize,
]
_QUESTIONS = {function.__name__: within_memory(function) for function in _FUNCTIONS}


def answer(name: str, arguments: str) -> str:
    """The function's result with any `warnings`, or else an `error`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            result = _QUESTIONS[name](**json.loads(arguments))
        except RaspError as error:
            result = {"error": str(error)}
        except Exception as error:
            result = {"error": f"this is a bug in rasp; please report the link\n{type(error).__name__}: {error}"}
    said = [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)]
    return json.dumps(result | {"warnings": list(dict.fromkeys(said))})
