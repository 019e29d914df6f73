"""The REPL's commands, which start with a colon, a file for each.

To add one, write its file with `add_arguments(parser)` and `run(workspace, options)`, and give it a line here.
`:help` and completion read this table. `:help` itself is in `repl/dispatch.py`.
"""

from typing import NamedTuple


class Summary(NamedTuple):
    takes: str
    purpose: str


COMMANDS = {
    "help": Summary("[COMMAND]", "This, or more"),
    "names": Summary("", "The names, with their types"),
    "info": Summary("[NAME]", "A sequence's dialect and depth"),
    "trace": Summary("[NAME] [WORD]", "A row for each sequence that it reads"),
    "compile": Summary("[NAME] [WORD]", "Run its weights beside the interpreter"),
    "generate": Summary("[WORD]", "Let the decoder write its chain of thought"),
    "verify": Summary("[NAME] OTHER", "Prove it equal to a sequence, a pattern or a file"),
    "dfa": Summary("[NAME]", "The automaton of a sequence, a pattern or a file"),
    "classify": Summary("[NAME]", "Which transformers can recognise that language"),
    "rebuild": Summary("[NAME ...]", "Move what reads an old definition to the new one"),
    "reload": Summary("", "Load the last file again"),
    "save": Summary("FILE", "Write the definitions as a program"),
    "reset": Summary("", "Forget every definition and directive"),
    "quit": Summary("", "Leave"),
}
