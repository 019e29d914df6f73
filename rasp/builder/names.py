"""What a name means, and what to say when it means nothing."""

from __future__ import annotations

import re
from collections.abc import Collection

from rasp.builder import loading
from rasp.builder.builtins import LAST_VALUE, LIBRARY_ONLY, NEVER_BOUND, OUT
from rasp.builder.frames import Frame
from rasp.builder.values import At, Selector, Sop, Value
from rasp.errors import RaspError, did_you_mean
from rasp.graph.nodes import Op
from rasp.graph.spelling import MEANINGFUL_NAME
from rasp.syntax import scan, tree
from rasp.syntax.cr import is_cr

SYMBOL_PREFIX = "Q_"
_SCOPES_PER_STEP = 32
_MOST_NAMES_COMPARED = 5000
_LOOK_BACK = 80  # characters
_FROM_ELSEWHERE = {
    **dict.fromkeys(["true", "TRUE"], "write `True`"),
    **dict.fromkeys(["false", "FALSE"], "write `False`"),
    **dict.fromkeys(["None", "null"], "there is no empty value: give a default, such as 0 or False"),
    "print": "an expression on a line of its own is shown",
    "abs": "write max(x, -x)",
    "sum": "over positions, write a definition: y(i) := sum [j <= i] x(j)",
    "str": 'write "%s" % x',
    "int": "`round` gives an integer, and `tokens_int` holds the tokens as integers",
    "while": "loops have a fixed number of turns: for k in range(10) { ... }",
}


class Unbindable(RaspError):
    """A built-in name stands where a name is given a value."""


class UnknownName(RaspError):
    """Nothing has that name."""


class Consequence(RaspError):
    """A name is read whose own statement failed. Only a session that goes on after errors meets this."""


FAILED = object()  # what such a name holds


def look_up(frame: Frame, name: tree.Name) -> Value:
    if frame.workshop.watcher:
        frame.workshop.watcher.reads(name.name, frame.source, frame.scope)
    if frame.scope.depth > _SCOPES_PER_STEP:
        frame.site(name).spend(frame.scope.depth // _SCOPES_PER_STEP)
    key, holder = name.name, frame.scope.holder(name.name)
    if holder is None and key == OUT:
        key, holder = LAST_VALUE, frame.scope.holder(LAST_VALUE)
    if holder:
        if holder.names[key] is FAILED:
            raise Consequence(f"`{name.name}` has an error", frame.site(name).origin)
        value, workshop = holder.names[key], frame.workshop
        is_position = isinstance(value, At) and key in [each.name for each in value.variables]
        if not (is_position or frame.source.library) and workshop.first_read.setdefault(name.name, value) is not value:
            workshop.read_otherwise.add(name.name)
        return value
    if symbol := symbol_of(name):
        site = frame.site(name)
        graph = site.graph
        site.spend(4)
        frame.workshop.symbols.append((symbol, site.origin))
        return Sop(graph.apply(Op.EQ, graph.apply(Op.STR, graph.token), graph.const(symbol), origin=site.origin))
    error = _unknown(frame, name)
    raise UnknownName(error.message, error.origin, error.hint)


def is_defined(frame: Frame, name: tree.Name) -> bool:
    return bool(frame.scope.holder(name.name) or (name.name == OUT and frame.scope.holder(LAST_VALUE)))


def symbol_of(name: tree.Name) -> str:
    """The `a` of `Q_a`, or nothing."""
    return name.name.removeprefix(SYMBOL_PREFIX) if name.name.startswith(SYMBOL_PREFIX) else ""


def require_bindable(frame: Frame, name: tree.Name, value: Value = None) -> None:
    if name.name == OUT and isinstance(value, Sop):
        return
    if name.name in NEVER_BOUND and not is_cr(frame.source):
        message = f"`{name.name}` is built in, and cannot be given another value"
        hint = "choose another name; `out` may name only a sequence" if name.name == OUT else "choose another name"
        raise Unbindable(message, frame.site(name).origin, hint)


def usable_names(names: Collection[str]) -> dict[str, str]:
    """How our notation calls the names of a `.cr` file. One that means something else here gets `my_` in front."""
    usable, taken = {}, set(names)
    for name in names:
        usable[name] = name
        if name in NEVER_BOUND or MEANINGFUL_NAME.fullmatch(name) or next(scan(name))[0] != "NAME":
            while usable[name] in taken:
                usable[name] = f"my_{usable[name]}"
            taken.add(usable[name])
    return usable


def _unknown(frame: Frame, name: tree.Name) -> RaspError:
    site, text, definition = frame.site(name), name.name, frame.defining
    if definition is None and text in ("i", "j"):
        return site.error(f"`{text}` is not defined", "positions have names only in a definition: y(i) := ...")
    if definition is not None:
        if text == definition.name.name:
            return site.error(
                f"a definition cannot use itself: there is no earlier `{text}`",
                "attention cannot recur; define it once without itself, then redefine it in a loop",
            )
        binders = [part for part in tree.parts(definition.value) if isinstance(part, tree.Attention)]
        binders = [part for part in binders if part.binder == text and part.start < name.start]
        for part in binders:
            if part.default is not None and part.default.start <= name.start < part.default.end:
                return site.error(
                    f"the default cannot read `{text}`: it is used when there is no such `{text}`",
                    f"read `{definition.position.name}` instead, or use a constant",
                )
        if binders:
            word = binders[-1].word
            return site.error(
                f"`{text}` is outside the `{word}` that binds it",
                f"bracket the condition: {word} [...] (a({text}) and b({text}))",
            )
        if text in ("i", "j", "k"):
            hint = f"this definition's position is `{definition.position.name}`; others come from count {text} [...]"
            return site.error(f"`{text}` is outside any attention that binds it", hint)
    if text == OUT:
        return site.error("`out` is the value of the statement before, and there is none")
    known = [other for other in frame.scope.visible() if other not in (*LIBRARY_ONLY, LAST_VALUE)][
        -_MOST_NAMES_COMPARED:
    ]
    guess = _FROM_ELSEWHERE.get(text) or _library_with(text) or did_you_mean(text, known)
    way_out = guess or _unquoted(frame, name) or _as_on_paper(frame, name)
    return site.error(f"`{text}` is not defined", way_out or "define it before this line")


def _as_on_paper(frame: Frame, name: tree.Name) -> str | None:
    if re.search(r"[ \t]//[ \t]*$", frame.source.text[max(0, name.start - _LOOK_BACK) : name.start]):
        return "define it before this line; if this is a comment, start it with `#`, since `//` divides"
    if frame.defining is None:
        return None
    if name.name == "n":
        return "define it before this line; the length of the word is length(i)"
    test = re.fullmatch(r"q_(\w+)|Q(\w)", name.name)
    return f"the test for a token is `Q_{test[1] or test[2]}`" if test else None


def _unquoted(frame: Frame, name: tree.Name) -> str | None:
    """Where a token or a word is likely: after `==` or `set example`, or as the input of a sequence."""
    before = frame.source.text[max(0, name.start - _LOOK_BACK) : name.start]
    called = re.search(r"(\w+)\(\s*$", before)
    holder = frame.scope.holder(called[1]) if called and frame.defining is None else None
    is_input = called and holder and isinstance(holder.names[called[1]], Sop | Selector)
    if is_input or re.search(r"(?:\btokens(?:\(\w+\))?\s*[=!]=|\bexample)\s*$", before):
        return f'a token or a word stands in quotes: "{name.name}"'
    return None


def _library_with(name: str) -> str | None:
    for library in loading.library_names():
        if any(isinstance(part, tree.Def) and part.name.name == name for part in loading.library(library)[1]):
            return None if name.startswith("_") else f'it is in the standard library: load "{library}"'
    return None
