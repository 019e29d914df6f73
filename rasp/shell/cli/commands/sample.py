"""`rasp sample`."""

from __future__ import annotations

import os
import re
import signal
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rasp.errors import RaspError
from rasp.shell.arguments import Parser, given, whole_number
from rasp.shell.display.tables import aligned, counted, json_line
from rasp.shell.display.terminal import Progress, note, say, say_all
from rasp.shell.generating import steps_of
from rasp.shell.language_options import add_language_options
from rasp.shell.paths import JSON_SUFFIXES, suffix

if TYPE_CHECKING:
    from rasp.data.splits import Example, Split, Splits
    from rasp.data.subject import Subject

# For a block of examples, the lines that it adds to each file of its split.
Layout = Callable[[Sequence["Example"]], dict[str, list[str]]]

_LENGTHS, _COUNT = range(1, 41), 1000
_JSONL = ".jsonl"


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.destination("a folder for the splits, or a .jsonl file for one; default: standard output", "PATH")
    parser.add_argument(
        "--split",
        action="append",
        type=_split,
        metavar="NAME:LENGTHS:COUNT",
        help="as in train:1-40:10000; it may be repeated",
    )
    parser.add_argument("--lengths", type=_lengths, help="of a single split, as in 20 or 1-40, which is the default")
    parser.number("--count", f"the words of a single split; default: {_COUNT}")
    parser.add_argument("--format", choices=["jsonl", "flare"], default="jsonl", help="default: jsonl")
    parser.add_argument(
        "--near", type=_share, metavar="SHARE", help="of near misses, from 0 to 1; default: 0.5, or 0 with --only"
    )
    parser.add_argument("--only", choices=["accepted", "rejected"], help="one verdict, in place of both in balance")
    parser.flag("--trace", help="add every named sequence")
    parser.number("--horizon", "for FLaRe's next symbols of a counting program: the most tokens to an accepted word")
    parser.add_argument("--within", metavar="LANGUAGE", help="draws only from its words, such as a decoder's prompts")
    parser.add_argument("--steps", help="the most tokens that a decoder generates, such as 100 or n^2")
    parser.number("--seed", "picks the words; default: 0", default=0)


def _lengths(text: str) -> range:
    ends = [whole_number(end) for end in re.split(r"-|\.\.", text, maxsplit=1)]
    if not 0 <= ends[0] <= ends[-1] or not ends[-1]:
        raise ArgumentTypeError(f"expected lengths of 1 or more, the smaller first, not {text!r}")
    return range(max(ends[0], 1), ends[-1] + 1)  # FLaRe's ranges start at the empty word, which is left out


def _split(text: str) -> tuple[str, range, int]:
    if not (parts := re.fullmatch(r"(\w[\w.-]*)[:=]([^:]+):([^:]+)", text)):
        raise ArgumentTypeError(f"expected a name, lengths and a count, as in train:1-40:10000, not {text!r}")
    return parts[1], _lengths(parts[2]), whole_number(parts[3])


def _share(text: str) -> float:
    if not re.fullmatch(r"0?\.\d+|0|1(\.0*)?", text):
        raise ArgumentTypeError(f"expected a share from 0 to 1, not {text!r}")
    return float(text)


def run(options: Namespace) -> None:
    from rasp.data.sampler import Sampler
    from rasp.data.splits import Splits
    from rasp.data.subject import Verdict
    from rasp.files import whole_files

    subject = _subject(options)
    splits = _splits(options, subject)
    longest = max(split.lengths[-1] for split in splits)
    for each in filter(None, (subject, subject.inputs)):
        each.require_length(longest)
    if options.near or options.only:
        subject.require_recogniser("--near and --only need verdicts")
    balanced = subject.recognises and not options.only
    verdicts = [Verdict.ACCEPT, Verdict.REJECT] if balanced else [Verdict(options.only != "rejected")]
    near = 0.5 * balanced if options.near is None else options.near
    destination, rows = options.destination, [["split", "lengths", "words", "accepted", "near", "drawn"]]
    files = nullcontext(None) if destination is None else whole_files(destination, make_folders=True)
    with _ending_cleanly(), Progress("preparing") as progress, files as create:
        layout, names = (_flare if options.format == "flare" else _jsonl)(subject, longest, options)
        opened = {(split, name): create(_path(split, name, options)) for split in splits for name in names if create}
        sampler = Sampler(subject, longest, options.seed, **given(options, "max_states"))
        words = Splits(sampler, splits, verdicts, near)
        for split in splits:
            sampler.uniform, accepted, misses = True, 0, 0
            for block in _watched(words, split, splits, progress):
                accepted += sum(example.verdict for example in block)
                misses += sum(example.near for example in block)
                for name, lines in layout(block).items():
                    if create:
                        text = "".join(f"{line}\n" for line in lines)
                        opened[split, name].write(text.encode(errors="backslashreplace"))
                    else:
                        say_all(lines)
            labels = [f"{accepted:,}", f"{misses:,}"] if subject.recognises else ["-", "-"]
            drawn = "uniformly" if sampler.uniform else "varied, not uniform"
            rows.append([split.name, split.span, f"{split.count:,}", *labels, drawn])
    if destination is not None:
        _remove_stale(splits, names, options)
        _note_other_splits(splits, names[0], options)
        say(*aligned(rows), f"wrote {destination}")
    elif not sampler.uniform:
        note("these words are varied, but not uniform")


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """A job scheduler ends a long run with SIGTERM, which would otherwise leave the drafts behind."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _splits(options: Namespace, subject: Subject) -> list[Split]:
    from rasp.data.splits import Split

    if options.destination == "-":
        options.destination = None
    if options.split and (single := given(options, "lengths", "count")):
        raise RaspError(f"--split and --{next(iter(single))} do not go together")
    if options.split or options.format == "flare":
        reason = "--split" if options.split else "--format flare"
        if options.destination is None or options.destination.lower().endswith(_JSONL):
            raise RaspError(f"{reason} writes a folder of files", hint="name a folder with -o")
    if options.destination == "":
        raise RaspError("-o needs a name")
    count = _COUNT if options.count is None else options.count
    limits = [each.max_len for each in (subject, subject.inputs) if each and each.max_len]
    lengths = options.lengths or _LENGTHS[: min(limits, default=None)]
    splits = [Split(*parts) for parts in options.split or [("train", lengths, count)]]
    for place, split in enumerate(splits):
        if not split.count:
            raise RaspError(f"the split `{split.name}` would have no words")
        if split.name.lower() in [other.name.lower() for other in splits[:place]]:
            raise RaspError(f"two splits are named `{split.name}`")
    return splits


def _subject(options: Namespace) -> Subject:
    from rasp.data.subject import Subject
    from rasp.shell.languages import read_language
    from rasp.words import token_text

    language = read_language(options)
    if language.may_be_mistyped:
        language.program()  # which refuses it
    steps = options.steps and steps_of(options.steps)
    subject = Subject(language.comparable, options.alphabet, options.output, steps)
    if options.steps is not None and not subject.decodes:
        raise RaspError(f"--steps is for a decoder, and {language.title} generates nothing")
    for caveat in subject.runner.caveats() if subject.runner else ():
        note(caveat)
    if options.within is None:
        return subject
    # A decoder's prompts may hold tokens that it also writes.
    subject = Subject(language.comparable, options.alphabet or subject.side.alphabet, options.output, steps)
    alphabet = list(map(token_text, subject.tokens))
    own: dict[str, Any] = {"languages": [options.within], "notated": None, "output": None, "define": {}, "at": None}
    inputs = read_language(Namespace(**vars(options) | own | {"alphabet": alphabet}))
    subject.inputs = Subject(inputs.comparable, subject.tokens)
    subject.inputs.require_recogniser("--within takes a language")
    return subject


def _jsonl(subject: Subject, longest: int, options: Namespace) -> tuple[Layout, list[str]]:
    from rasp.data.layouts import Records

    if options.horizon is not None:
        raise RaspError("--horizon is for the next symbols of --format flare")
    records = Records(subject, options.trace)
    return lambda block: {_JSONL: list(map(json_line, records.of(block)))}, [_JSONL]


def _flare(subject: Subject, longest: int, options: Namespace) -> tuple[Layout, list[str]]:
    from rasp.data.following import Follower, NeedsHorizon
    from rasp.data.layouts import Flare

    if options.trace:
        raise RaspError("FLaRe's layout has no place for --trace", hint="leave out --format flare")
    flare, follower = Flare(subject), None
    try:
        if subject.inputs:
            raise RaspError("the tokens that may follow are not worked out under --within")
        follower = Follower(subject, longest, options.horizon, **given(options, "max_states"))
    except RaspError as error:
        if options.horizon is not None:
            raise
        why = "a counting program needs --horizon" if isinstance(error, NeedsHorizon) else error.message
        note(f"{Flare.NEXT} is left out: {why}")
    return lambda block: flare.lines(block, follower), [Flare.WORDS, Flare.LABELS, *[Flare.NEXT] * bool(follower)]


def _path(split: Split, name: str, options: Namespace) -> str:
    destination: str = options.destination
    if name != _JSONL:
        return os.path.join(destination, split.name if options.split else "", name)
    is_file = os.path.exists(destination) or os.path.splitext(destination)[1]
    if options.split or not is_file or os.path.isdir(destination):
        return os.path.join(destination, split.name + _JSONL)
    if suffix(destination) not in ("", *JSON_SUFFIXES):  # `rasp run --inputs` tells the format by the name
        hint = f"name it {Path(destination).with_suffix(_JSONL)}; for a folder, end the name with /"
        raise RaspError(f"{destination} would hold JSON Lines, which its name does not say", hint=hint)
    return destination


def _remove_stale(splits: list[Split], names: list[str], options: Namespace) -> None:
    """The next symbols of an earlier run would stand beside other words."""
    from rasp.data.layouts import Flare

    if options.format == "flare" and Flare.NEXT not in names:
        for path in filter(os.path.isfile, (_path(split, Flare.NEXT, options) for split in splits)):
            os.remove(path)
            note(f"removed {path}, which belonged to the words that were replaced")


def _note_other_splits(splits: list[Split], name: str, options: Namespace) -> None:
    written = {os.path.normpath(_path(split, name, options)) for split in splits}
    beside = Path(options.destination).glob(f"*{name}" if name == _JSONL else f"*/{name}")
    if others := sorted({os.path.normpath(path) for path in beside} - written):
        note(f"the new splits may share words with these, which were there before: {' '.join(others)}")


def _watched(words: Splits, split: Split, splits: list[Split], progress: Progress) -> Iterator[list[Example]]:
    before, done = sum(other.count for other in splits[: splits.index(split)]), 0
    progress.text = f"{split.name}: drawing"
    for block in words.blocks(split):
        yield block
        done += len(block)
        progress.text = f"{split.name}: {done:,} of {counted(split.count, 'word')}"
        progress.share = (before + done) / sum(other.count for other in splits)
