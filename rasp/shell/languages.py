"""The one reader of languages on the command line.

An argument comes in: a file, or the text of a pattern, a formula, an automaton or a program. A `Language` goes out, of
which a command asks the form that it works on: an automaton, a program, or something for `verify`. A pattern or a
formula declares no tokens, so all of a command's languages are read together and share one alphabet.
"""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import rasp
from rasp.errors import RaspError, Source
from rasp.files import is_model
from rasp.shell.arguments import at_most_one, given
from rasp.shell.display.tables import cell
from rasp.shell.display.terminal import Progress, note, say
from rasp.shell.language_options import Named, named_languages
from rasp.shell.paths import checked_program, open_either, protect, read_program, suffix

if TYPE_CHECKING:
    from rasp.automata import Dfa
    from rasp.program import Program

_PATTERN_PREFIX = "re:"
_LIKE_A_PATH = re.compile(r"[\w/ ~-]+")  # as a pattern, it has no operator and matches one word
_NOTATION_OF_SUFFIX = {
    **dict.fromkeys([".rasp", ".cr", ".safetensors"], "program"),
    **dict.fromkeys([".json", ".jff", ".dot", ".gv"], "automaton"),
    **dict.fromkeys([".ltl", ".ltlf"], "ltl"),
    **dict.fromkeys([".fo", ".fol"], "logic"),
    ".regex": "pattern",
    ".blif": "circuit",
}


@dataclass
class Language:
    title: str  # as it was typed
    notation: str  # one of `NOTATIONS`, "model" or "circuit"
    value: Any  # a Regex, a Dfa, a Program, a Model or a Circuit. A temporal formula is its Program.
    options: Namespace
    is_guessed: bool = False  # it was taken for a pattern only because no file has that name
    may_be_mistyped: bool = False  # it also looks like a path, and no option says that it is a pattern

    @cached_property
    def automaton(self) -> Dfa:
        from rasp.languages import to_dfa

        if self.notation == "circuit":
            hint = "synthesize, compile, circuit and export take it"
            raise RaspError(f"{self.title} is a circuit, which is for words of one length only", hint=hint)
        if self.may_be_mistyped:
            note(f"there is no file {self.title}, so it is read as a pattern that matches one word")
        source = self.decompiled() if self.notation == "model" else self.value
        build = source.to_dfa if self.notation == "program" else partial(to_dfa, source)
        names = ["alphabet", "max_states", *["output"] * (self.notation == "program")]
        try:
            with Progress("building the automaton"):
                automaton: Dfa = build(**given(self.options, *names))
        except RaspError as error:
            if self.is_guessed and re.fullmatch(r"[\w-]+\.\w+", self.title):
                error.hint = "; ".join(filter(None, [f"there is no file {self.title}, so it is a pattern", error.hint]))
            raise
        return automaton

    def decompiled(self) -> Program:
        """Of a model. It has only the output that it was compiled for, so --output can name no other."""
        from rasp.languages import program_of
        from rasp.runners import runner_of

        runner = runner_of(self.value)
        if runner.with_output(self.options.output).readout is not runner.readout:
            raise RaspError(f"a model's language is that of its output, `{runner.name}`", hint="leave out --output")
        with Progress("reading the tensors"):
            return program_of(self.value)

    @property
    def comparable(self) -> Any:
        """For `verify`. A formula stands for its verdicts alone, not for its program's value at each position."""
        return self.automaton if self.notation in ("ltl", "circuit") else self.value

    def program(self, dialect: str | None = None, max_len: int | None = None) -> Program:
        """A program as it was given, and for any other language one that recognises it."""
        if self.notation == "model":
            raise RaspError(f"{self.title} is a model file, and this takes a program", hint="give the .rasp file")
        if self.notation == "program" and dialect:
            raise RaspError(f"--dialect chooses the form of a new program, and {self.title} is one already")
        if self.notation in ("program", "ltl") and not dialect:
            program: Program = self.value
            return program
        if self.may_be_mistyped:
            from rasp.builder.loading import similar_file

            hints = [similar_file(self.title, ""), f"for the pattern, write {_PATTERN_PREFIX}{self.title}"]
            raise RaspError(f"cannot read {self.title}: there is no such file", hint=" ".join(filter(None, hints)))
        if self.is_guessed:
            note(f"{self.title} is read as a pattern over {' '.join(map(cell, self.automaton.alphabet))}")
        return self.synthesized(dialect, max_len)

    def synthesized(self, dialect: str | None, max_len: int | None) -> Program:
        language = self.value if self.notation == "circuit" else self.automaton
        with Progress("synthesizing"):
            return rasp.synthesize(language, dialect, max_len)


def read_language(options: Namespace, writes_program: bool = False) -> Language:
    return read_languages(options, 1, writes_program)[0]


def read_languages(options: Namespace, count: int, writes_program: bool = False) -> list[Language]:
    """It also refuses a -o that would overwrite one of them, or any program unless the command `writes_program`."""
    named = named_languages(options, count)
    protect(
        getattr(options, "destination", None),
        *(argument.text for argument in named if not argument.held),
        programs=not writes_program,
    )
    sources = _program_sources(named, options.define)
    languages = [_read(argument, source, options) for argument, source in zip(named, sources)]
    notations = {language.notation for language in languages}
    for flag, notation in {"textbook": "pattern", "python": "pattern", "at": "ltl"}.items():
        if getattr(options, flag) and notation not in notations:
            raise RaspError(
                f"--{flag} is for {'a pattern' if notation == 'pattern' else 'a temporal formula'}, and none is given"
            )
    if options.output is not None and not notations & {"program", "model", "circuit"}:
        raise RaspError(f"--output picks a program's sequence, and {named[0].text} is not a program")
    if options.assumed_tokens:
        _assume_alphabet(languages, options, has_sequence=any(argument.held for argument in named))
    if notations & {"pattern", "ltl", "logic"}:
        _settle_alphabet(languages, options)
    return languages


def _program_sources(named: list[Named], define: Mapping[str, object]) -> list[Source | None]:
    """The text of each argument that is a program. Of two, each takes the parameters that it has."""
    from rasp.syntax import text_source

    sources: list[Source | None] = []
    for argument in named:
        notation, in_file = _identify(argument)
        if notation != "program" or argument.held or (in_file and is_model(argument.text)):
            sources.append(None)
        else:
            sources.append(read_program(argument.text) if in_file else text_source(argument.text, "<program>"))
    if not define:
        return sources
    from rasp.builder import assigned_names, with_parameters

    if not any(sources):
        raise RaspError("--define sets a parameter of a program, and none is given")
    known = [assigned_names(source) if source else set() for source in sources]
    unknown = set(define).difference(*known)
    return [
        source and with_parameters(source, {name: value for name, value in define.items() if name in own | unknown})
        for source, own in zip(sources, known)
    ]


def _read(argument: Named, program: Source | None, options: Namespace) -> Language:
    """A formula stays unread until the alphabet is known."""
    from rasp.syntax import read_source

    title = argument.text
    notation, in_file = _identify(argument)
    if argument.held:
        return Language(title, notation, argument.held, options)
    if program:
        return Language(title if in_file else "the program", notation, checked_program(program), options)
    if notation == "program":
        return Language(title, "model", open_either(title), options)
    if notation == "circuit":
        if options.alphabet:
            raise RaspError(f"--alphabet does not apply to {title}, whose tokens are 0 and 1")
        return Language(title, notation, rasp.load_circuit(title), options)
    if notation == "automaton":
        return Language(title if in_file else "the automaton", notation, _automaton(title, in_file, options), options)
    text = read_source(title).text if in_file else title
    if notation != "pattern":
        from rasp.automata import Formula

        return Language(title, notation, Formula(text, "ltl" if notation == "ltl" else "logic"), options)
    syntax = at_most_one(options, "textbook", "python")
    if in_file:
        text = _only_line(text, title)
    elif argument.notation is None and text.startswith(_PATTERN_PREFIX):
        text, syntax = text.removeprefix(_PATTERN_PREFIX), syntax or "python"
    is_guessed = argument.notation is None and text == title
    may_be_mistyped = is_guessed and bool(_LIKE_A_PATH.fullmatch(title)) and not (syntax or options.alphabet)
    return Language(title, notation, rasp.regex(text, syntax=syntax), options, is_guessed, may_be_mistyped)


def _identify(argument: Named) -> tuple[str, bool]:
    """The notation, and whether the argument is a path: it is if it names a file, or looks as if it were meant to."""
    notation, text = argument.notation, argument.text
    exists = os.path.exists(text) and not os.path.isdir(text)
    if notation is not None:
        return notation, exists or suffix(text) in (".txt", *_NOTATION_OF_SUFFIX)
    if text.startswith(_PATTERN_PREFIX):
        return "pattern", False
    # Only a forward slash marks a folder: on Windows the pattern \d+ is also a path from the drive's root.
    in_folder = os.path.isdir(text[: text.rfind("/") + 1])
    if exists or in_folder or suffix(text) in _NOTATION_OF_SUFFIX:
        return "program" if is_model(text) else _NOTATION_OF_SUFFIX.get(suffix(text), "program"), True
    if os.path.isfile(f"{text}.rasp"):
        hint = f"write {text}.rasp, or {_PATTERN_PREFIX}{text} for the pattern"
        raise RaspError(f"there is no file {text}", hint=hint)
    return "pattern", False


def _automaton(text: str, in_file: bool, options: Namespace) -> Dfa:
    read = partial(rasp.load_automaton if in_file else rasp.automaton, text, **given(options, "max_states"))
    if options.alphabet and suffix(text) == ".json":
        # The file declares its tokens. Asking for fewer keeps the words over those, as it does for a program.
        automaton: Dfa = read()
        if set(options.alphabet) <= set(map(str, automaton.alphabet)):
            return automaton
    automaton = read(alphabet=options.alphabet)
    return automaton


def _only_line(text: str, path: str) -> str:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if len(lines) != 1:
        raise RaspError(f"{path} has {len(lines):,} lines of text, and a pattern's file has one")
    return lines[0]


def _assume_alphabet(languages: list[Language], options: Namespace, has_sequence: bool) -> None:
    """In the REPL, where no language brings an alphabet. A line says which tokens stand in.

    A sequence is taken over the tokens in sight. Patterns alone take the REPL's alphabet, unless they name others.
    """
    if options.alphabet or any(language.notation == "circuit" or language.value.alphabet for language in languages):
        return
    spelled = [language.value for language in languages if language.notation in ("pattern", "ltl", "logic")]
    named = {token for language in spelled for token in language.named_tokens() or ()}
    if has_sequence:
        options.alphabet = sorted({*options.assumed_tokens, *named})
        say(f"no @alphabet is declared, so this is over {' '.join(map(cell, options.alphabet))}")
    elif len(spelled) == len(languages) and named <= set(options.assumed_tokens):
        options.alphabet = options.assumed_tokens
        say(f"over the @alphabet: {' '.join(map(cell, options.alphabet))}")


def _settle_alphabet(languages: list[Language], options: Namespace) -> None:
    """Finds the alphabet as the Python functions do, and reads each formula over it."""
    from rasp.automata import find_alphabet
    from rasp.syntax import text_source

    declared = options.alphabet or next(filter(None, (language.value.alphabet for language in languages)), None)
    alphabet = find_alphabet([language.value for language in languages], options.alphabet)
    if alphabet and not declared:
        options.alphabet = alphabet
        if len(languages) > 1:
            note(f"over the tokens that they name: {' '.join(map(cell, alphabet))}")
    for language in languages:
        if language.notation == "logic":
            with Progress("building the automaton"):
                language.value = rasp.logic(language.value.text, alphabet, **given(options, "max_states"))
        elif language.notation == "ltl":
            # Only a declared alphabet settles whether `last` is a token. Without one, the formula warns of it.
            source = rasp.ltl(language.value.text, declared, at=options.at)
            language.value = checked_program(text_source(source, "<formula>"))
        elif language.is_guessed and len(languages) > 1 and declared:
            _require_over(language, declared)


def _require_over(pattern: Language, alphabet: Any) -> None:
    """A mistyped file name reads as a pattern over other tokens, and must not count as a difference."""
    try:
        pattern.value.check(tuple(alphabet))
    except RaspError as error:
        if "--textbook" in (error.hint or ""):
            raise
        text = pattern.title
        hint = f"there is no file {text}, so it was read as a pattern; {_PATTERN_PREFIX}{text} compares it all the same"
        raise RaspError(error.message, hint=hint) from None
