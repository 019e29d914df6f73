"""Finding the files that ship with rasp, and writing a file so that it is whole or untouched."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from rasp.errors import RaspError


def shipped_folder(name: str) -> Path:
    """`grammar` or `stdlib`. They stand inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A pipe or a device is written to, never replaced.
        else:
            _replace(Path(os.path.realpath(path)), data)
    except (OSError, ValueError) as error:
        raise RaspError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def _replace(target: Path, data: bytes) -> None:
    # Not tempfile, whose files only their owner may read.
    draft = target.with_name(f".rasp-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
