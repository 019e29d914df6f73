"""Attention on long words, without the table of all scores, and with the results that the table would give.

Each way of doing so is a *path*. A path sees only a head's queries, keys and values, never the program. It writes the
result for the rows (query positions) of which it is sure, and returns the others for the next path to try.

`attention` chooses among the paths for a whole word: `repeats`, `envelope` and `nearest`. `running` takes a word in
blocks. `cache` does the same job while generating, a query at a time.
"""
