"""Finds the file that a `load` names."""

from __future__ import annotations

import os
from functools import cache
from importlib import resources

from rasp.builder.site import Site
from rasp.errors import Origin, RaspError, Source, did_you_mean
from rasp.syntax import parse, read_source, text_source
from rasp.syntax.tree import Statement

_SUFFIX = ".rasp"


@cache
def library_names() -> tuple[str, ...]:
    files = resources.files("rasp.stdlib").iterdir()
    return tuple(sorted(file.name.removesuffix(_SUFFIX) for file in files if file.name.endswith(_SUFFIX)))


@cache
def library(name: str) -> tuple[Source, tuple[Statement, ...]]:
    text = resources.files("rasp.stdlib").joinpath(name + _SUFFIX).read_text(encoding="utf-8")
    source = Source(f"<stdlib>/{name}{_SUFFIX}", text_source(text).text, library=True)
    return source, parse(source)


def identity(source: Source) -> str:
    """Equal for two paths to one file."""
    return source.name if source.library else os.path.realpath(source.name)


def find(site: Site, path: str) -> tuple[Source, tuple[Statement, ...]]:
    """Beside the loading file, then in the working directory, then in the standard library."""
    folders = () if site.source.library else (os.path.dirname(site.source.name), "")
    for folder in folders:
        for candidate in (os.path.join(folder, path + _SUFFIX), os.path.join(folder, path)):
            if os.path.isfile(candidate):
                try:
                    source = read_source(candidate)
                except RaspError as error:
                    raise site.error(error.message, error.hint) from None
                # One `Source` for one text, so that loading it again repeats no warning.
                source = site.workshop.sources.setdefault((source.name, source.text), source)
                return source, _parse_loaded(site, source)
    name = path.removesuffix(_SUFFIX)
    if name in library_names():
        return library(name)
    raise site.error(
        f'there is no file "{path}" beside this one, in the working directory or in the standard library',
        did_you_mean(name, library_names()) or f"the standard library holds {', '.join(library_names())}",
    )


def _parse_loaded(site: Site, source: Source) -> tuple[Statement, ...]:
    site.spend(100 + len(source.text) // 4)
    try:
        return parse(source)
    except RaspError as error:
        assert error.origin is not None
        origin = Origin(error.origin.span, (*site.calls, site.span))
        raise RaspError(error.message, origin, error.hint) from None
