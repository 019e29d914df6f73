"""Text in Graphviz files."""

# Graphviz refuses a quoted string of 16,384 bytes. An escaped character takes five at most.
_PIECE = 3_000


def quoted(text: str) -> str:
    """A label that shows `text` as it is. A long one is written in pieces, `"..." + "..."`, which Graphviz joins."""
    return " + ".join(_escaped(text[start : start + _PIECE]) for start in range(0, len(text) or 1, _PIECE))


def _escaped(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in labels."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
