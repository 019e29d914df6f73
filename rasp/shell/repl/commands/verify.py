"""`:verify`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell import questions
from rasp.shell.repl.operands import name_languages
from rasp.shell.repl.workspace import Workspace

add_arguments = questions.add_verify_arguments


def run(workspace: Workspace, options: Namespace) -> None:
    name_languages(workspace, options, 2)
    questions.answer_verify(options)
