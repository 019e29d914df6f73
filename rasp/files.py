"""Finding the files that ship with rasp, telling a model file, and writing a file so that it is whole or untouched."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rasp.errors import RaspError


def shipped_folder(name: str) -> Path:
    """`grammar` or `stdlib`. They stand inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def is_model(path: str) -> bool:
    """A model file ends in .safetensors, or starts as one does: an 8-byte length below 4 GB, then `{`.

    A pipe is judged by its name alone, since reading its first bytes would use them up.
    """
    if path.lower().endswith(".safetensors"):
        return True
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(9)[4:] == b"\0\0\0\0{"
    return False


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    with whole_files(path) as create:
        create(path).write(data)


@contextmanager
def whole_files(
    name: str | os.PathLike[str], make_folders: bool = False
) -> Iterator[Callable[[str | os.PathLike[str]], BinaryIO]]:
    """Gives a function that opens files to write. They take their places only once all of them are complete.

    On an error or an interrupt, the drafts and any new folders are removed. `name` stands for the files in a message.
    """
    drafts: list[tuple[BinaryIO, Path, Path]] = []

    def make(folder: Path) -> None:
        for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
            missing.mkdir()
            undo.callback(_remove_if_empty, missing)

    def create(path: str | os.PathLike[str]) -> BinaryIO:
        if os.path.exists(path) and not os.path.isfile(path):
            return undo.enter_context(open(path, "wb"))  # A pipe or a device is written to, never replaced.
        target = Path(os.path.realpath(path))
        if make_folders:
            make(target.parent)
        # Not tempfile, whose files only their owner may read.
        draft = target.with_name(f".rasp-{os.urandom(8).hex()}.tmp")
        undo.callback(draft.unlink, missing_ok=True)
        drafts.append((undo.enter_context(draft.open("xb")), draft, target))
        return drafts[-1][0]

    try:
        with ExitStack() as undo:
            yield create
            for file, draft, target in drafts:
                file.flush()
                os.fsync(file.fileno())
                file.close()
                if target.exists():
                    shutil.copymode(target, draft)
            for _, draft, target in drafts:
                draft.replace(target)
    except (OSError, ValueError) as error:
        raise RaspError(f"cannot write {name}: {getattr(error, 'strerror', None) or error}") from None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
