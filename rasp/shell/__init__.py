"""The only code that prints: the command line (`cli`), the REPL (`repl`), and the `display` code that both use.

The files beside those folders hold the rest of what they share, such as options and the reading of paths.
"""
