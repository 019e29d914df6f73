"""Text to a syntax tree with source positions."""

from rasp.syntax.parser import Unfinished, parse, scan
from rasp.syntax.source import read_source, text_source

__all__ = ["Unfinished", "parse", "read_source", "scan", "text_source"]
