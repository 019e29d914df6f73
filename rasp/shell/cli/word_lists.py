"""The words of a command, from its arguments and from `--inputs`.

Whatever lines have arrived are answered as one batch, which is quick for a file and keeps a pipe responsive. A batch
that fails is split until the bad word stands alone.
"""

from __future__ import annotations

import codecs
import io
import json
import os
import re
import stat
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rasp.errors import RaspError
from rasp.shell.display.tables import counted
from rasp.shell.display.terminal import DONE, FAILED, NOT_TEXT, Progress, complain, note, warn
from rasp.shell.paths import JSON_SUFFIXES, suffix
from rasp.words import Atom, BadWord, Word

MAX_LINE_LENGTH = 100_000_000
MAX_BAD_WORDS = 20

_CHUNK = 1 << 16
_RECORD = '{"input":'  # how the lines of `rasp sample` and of `--json` start
_LIST = re.compile(r"\[[^][,]+(?:,[^][,]+)+\]")

# Answers a batch of words, and prints nothing if it raises.
Answer = Callable[[list[Word]], None]


class Inputs:
    """A bad word is reported by its place and the others are still answered. The exit status then says so."""

    def __init__(self, options: Namespace, alphabet: Sequence[Atom] | None) -> None:
        self._arguments: list[str] = options.words
        self._path: str | None = options.inputs
        if self._path is not None and os.path.isfile(inside := os.path.join(self._path, "main.tok")):
            self._path = inside
        self._name = "standard input" if self._path == "-" else self._path
        self._jsonl = options.jsonl or suffix(self._path) in JSON_SUFFIXES
        self._keeps_spaces = any(str(token).isspace() for token in alphabet or ())
        self._may_be_flare = suffix(self._path) == ".tok" and not self._jsonl and not self._keeps_spaces
        # A lone "PUSH" is one token in FLaRe's layout and four in a plain list, so the name alone does not decide.
        self._flare = self._may_be_flare and Path(self._path or "").with_name("labels.txt").is_file()
        self._empty_words: list[int] = []  # their lines
        self._spaces_in_doubt = alphabet is None
        self._notation_in_doubt = not self._jsonl
        self._has_alphabet = alphabet is not None
        self._bad = self._done = 0
        self.typed = self._path == "-" and sys.stdin.isatty()

    def answer(self, answer: Answer, progress: Progress, one_by_one: bool = False) -> int:
        several = len(self._arguments) > 1 or self._path is not None
        if len(self._arguments) == 1 and not self._has_alphabet:
            _warn_if_misread(self._arguments[0])
        arguments: list[tuple[int, Word]] = list(enumerate(self._arguments, 1))
        self._answer(answer, arguments, "word {}: " if several else "", one_by_one)
        if self._path is not None:
            place = f"{self._name}, line ".replace("{", "{{").replace("}", "}}") + "{}: "
            for lines, share in self._lines(self._path):
                if self._may_be_flare and not self._flare:
                    self._flare = any(len(line.split(maxsplit=1)) > 1 for _, line in lines)
                words: list[tuple[int, Word]] = []
                for number, line in lines:
                    try:
                        if (word := self._word(line, place.format(number))) is not None:
                            words.append((number, word))
                        elif self._flare:
                            self._empty_words.append(number)
                    except RaspError as error:
                        self._answer(answer, words, place, one_by_one)
                        self._refuse(error, place.format(number))
                        words = []
                self._answer(answer, words, place, one_by_one)
                progress.text, progress.share = counted(self._done, "word"), share
            if self._empty_words:
                self._warn_of_empty_words()
            if not self._done and not self._bad:
                note(f"{self._name} holds no words")
        return FAILED if self._bad else DONE

    def _answer(self, answer: Answer, words: list[tuple[int, Word]], place: str, one_by_one: bool) -> None:
        pending = [[word] for word in reversed(words)] if one_by_one else [words]
        while pending:
            if not (batch := pending.pop()):
                continue
            try:
                answer([word for _, word in batch])
                self._done += len(batch)
            except RaspError as error:
                if len(batch) == 1:
                    self._refuse(error, place.format(batch[0][0]))
                elif isinstance(error, BadWord):
                    pending += [batch[error.index + 1 :], [batch[error.index]], batch[: error.index]]
                else:
                    pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]

    def _warn_of_empty_words(self) -> None:
        count, first = counted(len(self._empty_words), "blank line"), self._empty_words[0]
        message = f"{self._name} has {count}, from line {first:,} on: that is the empty word, which gets no answer"
        warn(RaspError(message, hint="leave those lines out of labels.txt before you compare"))

    def _refuse(self, error: RaspError, place: str) -> None:
        complain(RaspError(place + error.message, error.origin, error.hint))
        self._bad += 1
        if self._bad == MAX_BAD_WORDS:
            raise RaspError(f"stopped after {MAX_BAD_WORDS} bad words")

    def _word(self, line: str, place: str) -> Word | None:
        """The word on a line, or None if the line is blank."""
        line = line.removeprefix("\ufeff")  # `cat` of several files leaves byte-order marks in the middle
        if self._notation_in_doubt and line.lstrip().startswith(_RECORD):
            self._notation_in_doubt = False
            message = f"{place}this looks like JSON Lines, but each character is taken as a token"
            warn(RaspError(message, hint='to run the "input" of each line, add --jsonl'))
        if self._flare and not self._has_alphabet:
            return line.split() or None
        if self._keeps_spaces and not self._jsonl:
            return line or None
        if not (stripped := line.strip()):
            return None
        if self._jsonl:
            return _json_word(stripped)
        if self._spaces_in_doubt and stripped != line:
            self._spaces_in_doubt = False
            hint = "to keep it as tokens, declare it in the @alphabet or use a .jsonl file"
            warn(RaspError(f"{place}white space at the ends of this and later lines is dropped", hint=hint))
        return stripped

    def _lines(self, path: str) -> Iterator[tuple[list[tuple[int, str]], float | None]]:
        """Whatever whole lines have arrived, numbered, and the share of the file that has been read."""
        utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
        decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
        number, unfinished, held = 1, [""], 0
        for chunk, share in self._chunks(path):
            text = decoder.decode(chunk, final=not chunk)
            if not chunk and (held or text) and not text.endswith("\n"):
                text += "\n"
            stray = NOT_TEXT.search(text)
            *lines, rest = text[: stray.start() if stray else None].split("\n")
            if lines:
                lines[0] = "".join(unfinished) + lines[0]
                unfinished, held = [], 0
                yield list(enumerate(lines, number)), share
            number += len(lines)
            unfinished.append(rest)
            held += len(rest)
            if stray:
                raise RaspError(
                    f"{self._name}, line {number}: this is not UTF-8 text",
                    hint="save the words with the encoding UTF-8",
                )
            if held > MAX_LINE_LENGTH:
                raise RaspError(f"{self._name}, line {number}: longer than the limit of {MAX_LINE_LENGTH:,} characters")

    def _chunks(self, path: str) -> Iterator[tuple[bytes, float | None]]:
        """The file's bytes, then an empty chunk. Reading is unbuffered, so a line from a pipe is answered at once."""
        try:
            with open(sys.stdin.fileno() if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
                status = os.fstat(file.fileno())
                size = status.st_size if stat.S_ISREG(status.st_mode) else 0
                while chunk := file.read(_CHUNK):
                    yield chunk, file.tell() / size if size else None
        except OSError as error:
            raise RaspError(f"cannot read {self._name}: {error.strerror or error}") from None
        yield b"", 1.0 if size else None


def _warn_if_misread(word: str) -> None:
    if suffix(word) in (".txt", *JSON_SUFFIXES) and os.path.isfile(word):
        warn(RaspError(f"{word} is taken as a word", hint=f"to run the words in that file: --inputs {word}"))
    elif _LIST.fullmatch(word):
        hint = "for a list of tokens, put it on a line of a .jsonl file, and give that to --inputs"
        warn(RaspError("the brackets and commas of this word are taken as tokens", hint=hint))


def _json_word(line: str) -> Word:
    hint = 'each line is a list of tokens, such as ["a", "b"]'
    try:
        word: Any = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise RaspError(f"this is not valid JSON: {getattr(error, 'msg', error)}", hint=hint) from None
    word = word.get("input") if isinstance(word, dict) else word
    if not isinstance(word, list | str):
        raise RaspError("this is not a list of tokens", hint=hint)
    return word
