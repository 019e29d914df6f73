"""The command line and the REPL. The only code that prints."""
