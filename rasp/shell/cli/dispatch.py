"""The `rasp` command: runs one subcommand, and turns whatever happens into an exit status."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from rasp.errors import RaspError, did_you_mean
from rasp.shell.arguments import Parser
from rasp.shell.cli.commands import COMMANDS
from rasp.shell.display.terminal import DONE, FAILED, complain, note, warnings_as_remarks

# As a shell reports a program that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141

# Python looks for garbage after every 700 new objects. Imports, syntax trees and graphs make many objects and little
# garbage, so at that rate the searches slow every command down.
_OBJECTS_PER_COLLECTION = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # run as the `rasp` command, not called from Python, so the whole process may be tuned
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What goes to a pipe or a file may be read back as a program, so only a terminal keeps its own encoding.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        status = _status_of(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except OSError as error:
        # Python flushes again as it leaves, and would report that failure too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return PIPE_CLOSED
        complain(RaspError(f"cannot go on: {error.strerror or error}"))
        return FAILED


def _status_of(argv: list[str]) -> int:
    try:
        with warnings_as_remarks():
            return _run_command(argv) or DONE
    except SystemExit as leaving:  # argparse, after --help
        return int(leaving.code or DONE)
    except RaspError as error:
        complain(error)
    except MemoryError:
        complain(RaspError("out of memory", hint="try a shorter word, or a smaller model"))
    except KeyboardInterrupt:
        note("interrupted")
        return INTERRUPTED
    except OSError:
        raise
    except Exception:
        # Left to Python, the status would be 1, which says that `verify` found a difference.
        sys.excepthook(*sys.exc_info())
        note("this is a bug in rasp")
    return FAILED


def _run_command(argv: list[str]) -> int | None:
    name, *arguments = argv or ["repl"]
    if name == "help":
        name, arguments = arguments[0] if arguments else "--help", ["--help"]
    if name in ("-h", "--help", "--version"):
        _overview().parse_args([name])
    if name not in COMMANDS:
        hint = f"to run a file: rasp run {name}" if "." in name else did_you_mean(name, COMMANDS)
        raise RaspError(f"there is no command `{name}`", hint=hint or "`rasp --help` lists the commands")
    command = import_module(f"rasp.shell.cli.commands.{name.replace('-', '_')}")
    parser = Parser(f"rasp {name}", COMMANDS[name])
    command.add_arguments(parser)
    status: int | None = command.run(parser.read(arguments))
    return status


def _overview() -> argparse.ArgumentParser:
    from importlib.metadata import version

    commands = "\n".join(f"  {name:<10} {purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="rasp",
        usage="rasp [COMMAND ...]",
        description=f"Check, run and compile RASP, B-RASP and C-RASP programs.\n\ncommands:\n{commands}",
        epilog="`rasp COMMAND --help` says more.\nExit status: 0 done, 1 `verify` found a difference, 2 error.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"rasp {version('rasp-lang')}")
    return parser
