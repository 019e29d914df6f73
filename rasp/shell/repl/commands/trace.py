"""`:trace`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser
from rasp.shell.display.tables import sequence_table
from rasp.shell.display.terminal import say_all
from rasp.shell.repl.operands import add_name_and_word, name_and_word, needed_sequences
from rasp.shell.repl.workspace import Workspace


def add_arguments(parser: Parser) -> None:
    add_name_and_word(parser)


def run(workspace: Workspace, options: Namespace) -> None:
    name, word = name_and_word(workspace, options.arguments)
    built = workspace.built(name)
    output = built.select(None)
    sequences = built.sequences if name is None else needed_sequences(built)
    nodes = {key: binding.node for key, binding in sequences.items()}
    on = workspace.examples.evaluation(word)
    rows = [(key, on.values(node)) for key, node in (nodes | {output.name: output.node}).items()]
    say_all(sequence_table([("tokens", on.tokens), *rows]))
    on.require(output.node, output.origin)
    workspace.display.say(workspace.display.verdict(output.name, output.node, on))
