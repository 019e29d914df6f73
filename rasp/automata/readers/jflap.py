"""Finite automata in JFLAP's XML files."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable
from xml.etree import ElementTree

from rasp.automata.readers.diagrams import EMPTY_MOVES, PUSHDOWN, TRANSDUCER, TURING_MACHINE, Diagram, not_finite
from rasp.errors import RaspError
from rasp.words import Atom, show

_OTHER_TYPES = {
    "pda": PUSHDOWN,
    "mealy": f"{TRANSDUCER}, a Mealy machine",
    "moore": f"{TRANSDUCER}, a Moore machine",
    "turing": TURING_MACHINE,
    "turingbb": TURING_MACHINE,
    "grammar": "a grammar",
    "re": "a regular expression",
}


def jflap_diagram(text: str, alphabet: tuple[Atom, ...] | None) -> Diagram:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise RaspError(f"the automaton is not valid XML: {error}") from None
    kind = root.findtext("type", "").strip()
    if root.tag != "structure" or not kind:
        raise RaspError("this XML is not a JFLAP file: it has no <structure> with a <type>")
    if kind != "fa":
        raise not_finite(_OTHER_TYPES.get(kind, "not a finite automaton"), f"its JFLAP type is `{kind}`")
    body = next(root.iterfind("automaton"), root)  # Older files have no such element.
    diagram, known, tokens = Diagram(alphabet), set(), set(map(str, alphabet or ()))
    for state in body.iterfind("state"):
        name = state.get("id", "").strip()
        if not name or name in known:
            raise RaspError(f"two states have the id `{name}`" if name else "a <state> has no id")
        known.add(name)
        if state.find("initial") is not None:
            diagram.starts.append(name)
        if state.find("final") is not None:
            diagram.accepting.add(name)
    for number, transition in enumerate(body.iterfind("transition")):
        source, target = (transition.findtext(end, "").strip() for end in ("from", "to"))
        if unknown := {source, target} - known:
            raise RaspError(f"a transition names the state `{min(unknown)}`, and no <state> has that id")
        steps = _steps(transition.findtext("read", ""), tokens)
        path: list[Hashable] = [source, *((number, place) for place in range(1, len(steps))), target]
        diagram.moves += [(p, token, q) for p, choices, q in zip(path, steps, path[1:]) for token in choices]
    return diagram


def _steps(read: str, tokens: Collection[str]) -> list[list[str]]:
    """The tokens that each step of the transition may read. In JFLAP `ab` reads a and then b, and `[0-9]` one digit."""
    read = read if read == " " or " " in tokens else read.strip()
    if read in tokens:
        return [[read]]
    if read in EMPTY_MOVES and len(read) < 2:
        return [[""]]
    if ends := re.fullmatch(r"\[([!-~])-([!-~])\]", read):
        return [list(map(chr, range(ord(ends[1]), ord(ends[2]) + 1)))]
    if re.fullmatch(r"[^,]+(,[^,]+)+", read) and "," not in tokens:
        if not tokens:
            raise RaspError(
                f"a transition reads {show(read)}, which looks like a list, but JFLAP reads the comma as a token",
                hint="draw a transition for each token, or pass an alphabet: if it has no comma, this is a list",
            )
        return [[part if part in tokens or part not in EMPTY_MOVES else "" for part in map(str.strip, read.split(","))]]
    return [[character] for character in read]
