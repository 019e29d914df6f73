"""The names, words, languages and paths that follow a colon command."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from dataclasses import replace
from difflib import get_close_matches

from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import walk
from rasp.program import Program
from rasp.runners import runner_of
from rasp.shell.arguments import Parser
from rasp.shell.display.running_example import SOP, Example
from rasp.shell.language_options import Named
from rasp.shell.repl.token_tests import declare_tried_tokens, tested_tokens
from rasp.shell.repl.workspace import Workspace
from rasp.words import token_text

_FORMULA = re.compile(r"\w\([ij]\)|\[ ?j ?[<>]=? ?i\b")
_LIKE_A_TYPO = 0.8  # how similar a bare word must be to a name
_SHORTEST_TYPO = 3  # characters; any shorter word is close to some name


def add_name_and_word(parser: Parser) -> None:
    parser.positional("arguments", "the output by default, and the running example", "NAME", nargs="*", default=[])


def name_and_word(workspace: Workspace, arguments: list[str], takes_name: bool = True) -> tuple[str | None, Example]:
    """An argument that is a name in scope means that name, and what is left is the word."""
    _refuse_formula(arguments)
    written = [text for text in arguments if _is_written_word(workspace, text)]
    bare = [text for text in arguments if text not in written]
    name = None
    if takes_name and bare and (written or _is_name(workspace, bare)):
        name, *bare = bare
    if len(written) + bool(bare) > 1 or (name and not name.isidentifier()):
        wanted = "a name, a word, or both" if takes_name else "one word"
        raise RaspError(f"this command takes {wanted}, not `{' '.join(arguments)}`")
    if not written and not bare:
        declare_tried_tokens(workspace)
        return name, workspace.examples.word()
    word = workspace.word(written[0]) if written else _bare_word(workspace, bare)
    declare_tried_tokens(workspace, word)
    return name, word


def _bare_word(workspace: Workspace, bare: list[str]) -> Example:
    if len(bare) == 1 and isinstance(workspace.lookup(bare[0]), str | list) and not workspace.spells(bare[0]):
        return workspace.word(bare[0])
    return " ".join(bare) if len(bare) == 1 or workspace.examples.alphabet else tuple(bare)


def _refuse_formula(arguments: list[str]) -> None:
    """Read as a word or a pattern, `Q_a(i)` would get an answer, and a wrong one."""
    bare = (text for text in arguments if not re.search("[\"']", text) and not os.path.exists(text))
    if _FORMULA.search(" ".join(bare)):
        hint = "try the formula on a line of its own, and then call it `out`; a word or a pattern like it needs quotes"
        raise RaspError("a command takes a name, not a formula", hint=hint)


def _is_written_word(workspace: Workspace, text: str) -> bool:
    """A string or a list as in a program. `[[]]` and `[a]` are bare words."""
    if text[0] != "[":
        return text[0] in "\"'"
    return bool(re.search(r"[,\"'\s]", text)) or (
        bool(re.fullmatch(r"\[[-\w.]+\]", text)) and not workspace.spells(text)
    )


def _is_name(workspace: Workspace, bare: list[str]) -> bool:
    """Whether the first bare argument is meant as a name, though perhaps a mistyped one."""
    first = bare[0]
    if (value := workspace.lookup(first)) is not None:
        return not isinstance(value, str | list)
    if not first.isidentifier() or workspace.spells(" ".join(bare)):
        return False
    _refuse_typo(workspace, first, "word")
    return len(bare) == 2 and len(first) > 1


def _refuse_typo(workspace: Workspace, text: str, otherwise: str) -> None:
    names = [*workspace.session.names, *workspace.session.predefined]
    if len(text) >= _SHORTEST_TYPO and (close := get_close_matches(text, names, n=1, cutoff=_LIKE_A_TYPO)):
        raise RaspError(
            f"`{text}` is not defined", hint=f'did you mean `{close[0]}`? For the {otherwise}, write "{text}"'
        )


def name_languages(workspace: Workspace, options: Namespace, count: int) -> None:
    """Turns the options into those of the command line. A bare name is a sequence, and the output fills a gap."""
    _refuse_formula(options.languages)
    named = []
    for text in options.languages:
        if text.isidentifier() and workspace.lookup(text) is not None:
            named.append(_sequence(workspace.built(text)))
            continue
        if text.isidentifier() and not workspace.spells(text) and not os.path.exists(text):
            _refuse_typo(workspace, text, "pattern")
            if len(text) > 1 and not set(text) <= set(workspace.examples.word()):
                raise RaspError(f"`{text}` is not defined", hint=f'for the pattern, write "{text}"')
        named.append(Named(None, typed_path(text)))
    named += [argument._replace(text=typed_path(argument.text)) for argument in options.notated or ()]
    if len(named) == count - 1:
        named.insert(0, _sequence(workspace.built(options.output)))
        if count == 2 and named[1].held and named[0].text == named[1].text:
            del named[:]
    if not named:
        raise RaspError("there is nothing to compare with", hint=':verify "(ab)*", or :verify NAME OTHER')
    options.languages, options.notated = [], named
    options.assumed_tokens = _tokens_in_use(workspace, named)


def _sequence(built: Built) -> Named:
    # A sequence that breaks the `@dialect` has had its warning, and can be asked about like any other.
    program = Program(replace(built, dialect=None, sequences=needed_sequences(built)))
    return Named("program", built.select(None).name, program)


def needed_sequences(built: Built) -> dict[str, Binding]:
    """Those that the output or a decoder's step is made from."""
    needed = set(walk(binding.node for binding in (built.select(None), built.next) if binding))
    return {name: binding for name, binding in built.sequences.items() if binding.node in needed}


def _tokens_in_use(workspace: Workspace, named: list[Named]) -> list[str]:
    """The alphabet, or else the tokens that the sequences test for, with those of a chosen example."""
    if workspace.examples.alphabet or not any(argument.held for argument in named):
        return list(map(token_text, workspace.examples.alphabet or ()))
    outputs = [runner_of(argument.held).built.select(None).node for argument in named if argument.held]
    tested = tested_tokens(workspace.session.graph, outputs)
    example = workspace.examples.word() if SOP in workspace.examples.chosen or len(tested) < 2 else ()
    return sorted((tested | set(map(token_text, example))) - {""})


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def typed_path(text: str) -> str:
    return os.path.expanduser(unquoted(text))
