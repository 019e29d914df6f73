"""Text in Graphviz files."""


def quoted(text: str) -> str:
    """A label that shows `text` as it is. Graphviz reads backslash escapes and HTML entities in labels."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
