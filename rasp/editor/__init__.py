"""What an editor asks of a text that is being typed: its errors, and what its names mean.

`Analysis` is the way in. It runs the parser, the builder and the checker of the command line, and reads a user's files
only through the storage that it is given. `rasp lsp` and the playground are built on it.
"""

from rasp.editor.analysis import Analysis
from rasp.syntax.storage import DISK, Buffers, Storage

__all__ = ["DISK", "Analysis", "Buffers", "Storage"]
