"""Text in Graphviz files."""

import json
import re
from collections.abc import Sequence

from rasp.alphabets import spelled

_ITEM = re.compile(r"""("(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+")(?=\s*(?:,|$))|([^\s,]+)""")
# Graphviz refuses a quoted string of 16,384 bytes. An escaped character takes five at most.
_PIECE = 3_000


def quoted(text: str) -> str:
    """A label that shows `text` as it is. A long one is written in pieces, `"..." + "..."`, which Graphviz joins."""
    return " + ".join(_escaped(text[start : start + _PIECE]) for start in range(0, len(text) or 1, _PIECE))


def _escaped(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in labels."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def listed(tokens: Sequence[str]) -> str:
    """With commas between them. Where that would be read back as other tokens, all of them are put in quotes."""
    text = ", ".join(map(spelled, tokens))
    return (
        text
        if read_list(text) == list(tokens)
        else ", ".join(json.dumps(token, ensure_ascii=False) for token in tokens)
    )


def read_list(text: str) -> list[str]:
    """Commas and white space separate tokens, but for a comma that stands alone and for those inside quotes."""
    if text.strip() == ",":
        return [","]
    return [json.loads(string, strict=False) if string else bare for string, bare in _ITEM.findall(text)]
