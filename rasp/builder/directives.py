"""The directives, read once everything that they may name is defined."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from rasp.builder.expressions import Expressions
from rasp.builder.frames import Frame, finish
from rasp.builder.names import UnknownName, is_defined, look_up, symbol_of
from rasp.builder.site import SyntaxSite
from rasp.builder.values import Sop, is_atom, noun
from rasp.errors import did_you_mean
from rasp.graph.built import Binding
from rasp.syntax import tree
from rasp.words import Atom, show, token_text

DIRECTIVES = ("alphabet", "dialect", "output", "next", "halt", "max_len", "words")
OPTIONS = {"brasp": ("periodic",), "crasp": ("periodic", "local"), "rasp": ("periodic", "local")}
_LONGEST_WORD = 1 << 63

Written = tuple[Frame, tree.Directive]


def require_well_formed(frame: Frame, directives: Iterable[tree.Directive]) -> None:
    """What can be told before the program runs."""
    seen = set()
    for directive in directives:
        site = frame.site(directive)
        if directive.name not in DIRECTIVES:
            hint = did_you_mean(directive.name, DIRECTIVES) or f"the directives are @{', @'.join(DIRECTIVES)}"
            raise site.error(f"there is no directive `@{directive.name}`", hint)
        if directive.name in seen:
            raise site.error(f"`@{directive.name}` is given twice", "keep one")
        seen.add(directive.name)
        if directive.name == "dialect":
            dialect((frame, directive))
        if directive.name == "words" and [part[2:] for part in directive.arguments] != [("spaced",)]:
            raise site.error("`@words` takes only `spaced`", "write @words spaced, to cut words at their spaces")


def dialect(written: Written | None) -> tuple[str | None, frozenset[str]]:
    if written is None:
        return None, frozenset()
    frame, directive = written
    first, *others = map(frame.site, directive.arguments)
    name = first.span.text.strip("\"'")
    if name not in OPTIONS:
        raise first.error(
            f"there is no dialect `{name}`: the dialects are brasp, crasp and rasp",
            did_you_mean(name.lower(), OPTIONS),
        )
    options = [site.span.text.strip("\"'") for site in others]
    for site, option in zip(others, options):
        if option not in OPTIONS[name]:
            raise site.error(f"{name} has no option `{option}`", f"it takes only {' and '.join(OPTIONS[name])}")
    return name, frozenset(options)


def tokens(expressions: Expressions, written: Written | None) -> dict[str, Atom]:
    """The listed tokens by their spelling, which is how words are matched to them."""
    found: dict[str, Atom] = {}
    if written is None:
        return found
    frame, directive = written
    for argument in directive.arguments:
        site = frame.site(argument)
        if isinstance(argument, tree.Name) and not is_defined(frame, argument):
            raise UnknownName(
                f"`{argument.name}` is not defined", site.origin, f'a token needs quotes: "{argument.name}"'
            )
        value = finish(expressions.value(frame, argument), site)
        for token in value if isinstance(value, list) else [value]:
            _require_token(site, token)
            if found.setdefault(token_text(token), token) != token:
                raise site.error(f"{show(found[token_text(token)])} and {show(token)} are the same token in a word")
    if not found:
        raise frame.site(directive).error(f"`@{directive.name}` lists no token")
    return found


def _require_token(site: SyntaxSite, token: object) -> None:
    if not is_atom(token):
        raise site.error(f"a token is a string or a number, not {noun(token)}")
    if token == "" or token != token or (isinstance(token, int) and token.bit_length() > 64):
        raise site.error("a token cannot be empty, not a number, or an integer of more than 64 bits")


def max_len(expressions: Expressions, written: Written | None) -> int | None:
    if written is None:
        return None
    frame, directive = written
    site = frame.site(directive)
    value = finish(expressions.value(frame, directive.arguments[0]), site)
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    if len(directive.arguments) > 1 or not is_whole or not 1 <= value <= _LONGEST_WORD:
        raise site.error("`@max_len` takes one whole number, from 1 to 2^63", "write @max_len 64, or @max_len 10^6")
    return int(value)


def named_sequence(written: Written | None, sequences: Mapping[str, Binding]) -> Binding | None:
    if written is None:
        return None
    frame, directive = written
    arguments: Sequence[tree.Expression] = directive.arguments
    name = arguments[0]
    if len(arguments) > 1 or not isinstance(name, tree.Name):
        raise frame.site(directive).error(f"`@{directive.name}` takes the name of one sequence")
    if not (is_defined(frame, name) or symbol_of(name)):
        hint = did_you_mean(name.name, sequences) or "name a sequence that the file defines at its top level"
        raise UnknownName(f"`{name.name}` is not defined", frame.site(name).origin, hint)
    value = look_up(frame, name)
    if not isinstance(value, Sop):
        raise frame.site(name).error(
            f"`{name.name}` is {noun(value)}, not a sequence", "name one that has a value at each position"
        )
    known = sequences.get(name.name)
    return known if known and known.node is value.node else Binding(name.name, value.node, frame.site(name).origin)
