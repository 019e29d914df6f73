"""The notations in which people write a language: patterns, formulas, and files of automata."""
