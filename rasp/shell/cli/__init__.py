"""The `rasp` command. Each subcommand is a file in `commands/`."""

from rasp.shell.cli.dispatch import main

__all__ = ["main"]
