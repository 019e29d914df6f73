"""Programs that were written for other tools. `tracr` is the way in."""

from rasp.importers.tracr import from_tracr

__all__ = ["from_tracr"]
