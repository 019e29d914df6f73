"""Finds the file that a `load` names."""

from __future__ import annotations

import os
import re
from difflib import get_close_matches
from functools import cache

from rasp.builder.site import SyntaxSite
from rasp.errors import Origin, RaspError, Source, did_you_mean
from rasp.files import shipped_folder
from rasp.syntax import cr, parse, text_source
from rasp.syntax.storage import DISK, Storage
from rasp.syntax.tree import Statement

LIBRARY_FOLDER = "<stdlib>"  # as messages name it

_SUFFIX = ".rasp"
_PROGRAM = re.compile(r"(.*?)\.(?:rasp|cr\b)")


@cache
def library_names() -> tuple[str, ...]:
    files = shipped_folder("stdlib").iterdir()
    return tuple(sorted(file.name.removesuffix(_SUFFIX) for file in files if file.name.endswith(_SUFFIX)))


@cache
def library(name: str) -> tuple[Source, tuple[Statement, ...]]:
    text = shipped_folder("stdlib").joinpath(name + _SUFFIX).read_text(encoding="utf-8")
    source = Source(f"{LIBRARY_FOLDER}/{name}{_SUFFIX}", text_source(text).text, library=True)
    return source, parse(source)


def identity(source: Source, storage: Storage = DISK) -> str:
    """Equal for two paths to one file."""
    return source.name if source.library else storage.identity(source.name)


def file_named(path: str, loader: Source, storage: Storage = DISK) -> str | None:
    """Beside the loading file, or else in the working directory."""
    folders = () if loader.library else (os.path.dirname(loader.name), "")
    candidates = (os.path.join(folder, path + ending) for folder in folders for ending in (_SUFFIX, ""))
    return next(filter(storage.holds, candidates), None)


def find(site: SyntaxSite, path: str) -> str | None:
    """The file, or None for a standard library."""
    storage = site.workshop.storage
    found, name = file_named(path, site.source, storage), path.removesuffix(_SUFFIX)
    if found or name in library_names():
        return found
    raise site.error(
        f'there is no file "{path}" beside this one, in the working directory or in the standard library',
        similar_file(path, os.path.dirname(site.source.name), "", storage=storage)
        or did_you_mean(name, library_names())
        or f"the standard library holds {', '.join(library_names())}",
    )


def read(site: SyntaxSite, path: str) -> tuple[Source, tuple[Statement, ...]]:
    try:
        source = site.workshop.storage.read(path)
    except RaspError as error:
        raise site.error(error.message, error.hint) from None
    if edit := site.workshop.edits.get(identity(source, site.workshop.storage)):
        source = edit(source)
    # One `Source` for one text, so that loading it again repeats no warning.
    source = site.workshop.sources.setdefault((source.name, source.text), source)
    site.spend(100 + len(source.text) // 4)
    try:
        return source, parse(source)
    except RaspError as error:
        assert error.origin is not None
        origin = Origin(error.origin.span, (*site.calls, site.span))
        raise RaspError(error.message, origin, error.hint) from None


def similar_file(path: str, *folders: str, storage: Storage = DISK) -> str | None:
    """A hint for a program that is not found: one in another case, with a typo, or saved as `name.rasp.txt`."""
    if "\\" in path and os.sep != "\\":
        return "write `/` between the folders of a path"
    inner, name = os.path.split(path)
    known: dict[str, str] = {}
    for folder in folders:
        entries = storage.entries(os.path.join(folder, inner))
        known |= {stem[1]: entry for entry in entries if (stem := _PROGRAM.match(entry.lower()))}
    close = get_close_matches(name.lower().removesuffix(_SUFFIX).removesuffix(cr.SUFFIX), known, n=1, cutoff=0.75)
    return f"did you mean `{os.path.join(inner, known[close[0]])}`?" if close else None
