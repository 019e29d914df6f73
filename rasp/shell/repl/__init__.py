"""The REPL. `loop` reads the input, a `workspace` holds the definitions, and `commands/` has the colon commands."""
