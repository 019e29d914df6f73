"""Pages, drawings and LaTeX, as strings."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from rasp.pictures.latex import latex_program, latex_trace
    from rasp.pictures.svg import attention_svg
    from rasp.pictures.webpage import page

__all__ = ["attention_svg", "latex_program", "latex_trace", "page"]

# Imported at first use, since Pygments imports this package whenever it looks through its plugins.
_HOMES = {"attention_svg": "svg", "latex_program": "latex", "latex_trace": "latex", "page": "webpage"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'rasp.pictures' has no attribute {name!r}")
    return getattr(_import_module(f"rasp.pictures.{_HOMES[name]}"), name)
