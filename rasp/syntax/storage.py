"""Where a `load` finds its files: on the disk, or among texts that an editor holds."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Protocol

from rasp.errors import Source
from rasp.syntax.source import read_source, text_source


class Storage(Protocol):
    def identity(self, path: str) -> str:
        """Equal for two paths to one file."""

    def holds(self, path: str) -> bool: ...

    def read(self, path: str) -> Source:
        """Of a path that it holds."""

    def entries(self, folder: str) -> list[str]:
        """The names in a folder, sorted. There are none in one that does not exist."""


class _Disk:
    def identity(self, path: str) -> str:
        try:
            return os.path.realpath(path)
        except ValueError:  # No file can have this name, which holds a NUL or half of a surrogate pair.
            return path

    def holds(self, path: str) -> bool:
        return os.path.isfile(path)

    def read(self, path: str) -> Source:
        return read_source(path)

    def entries(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(folder or os.curdir))
        except (OSError, ValueError):
            return []


DISK: Storage = _Disk()


class Buffers:
    """Texts by their paths. They hide the files of the storage `beneath`, and with none they are all there is."""

    def __init__(self, texts: Mapping[str, str], beneath: Storage | None = None) -> None:
        self._beneath = beneath
        self._texts = {self.identity(path): text for path, text in texts.items()}

    def identity(self, path: str) -> str:
        return self._beneath.identity(path) if self._beneath else os.path.normpath(path)

    def holds(self, path: str) -> bool:
        return self.identity(path) in self._texts or bool(self._beneath and self._beneath.holds(path))

    def read(self, path: str) -> Source:
        if self._beneath and self.identity(path) not in self._texts:
            return self._beneath.read(path)
        return text_source(self._texts[self.identity(path)], path)

    def entries(self, folder: str) -> list[str]:
        here = self.identity(folder)
        own = {os.path.basename(path) for path in self._texts if (os.path.dirname(path) or os.curdir) == here}
        return sorted(own.union(self._beneath.entries(folder) if self._beneath else ()))
