"""From a regular language to a program that a person can read. See docs/languages.md."""

from rasp.synthesis.driver import synthesize

__all__ = ["synthesize"]
