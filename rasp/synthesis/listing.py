"""Decides which sequences of a draft get a line, settles their names, and hands them to the printer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rasp.errors import Origin, Span
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Apply, Const, Kind, Node, Op, walk
from rasp.graph.printer import Notes, print_program
from rasp.synthesis.draft import OWNER, TWIN, Draft, Note

# Sizes count tests, such as `Q_a(i)` or `depth(i) >= 0`.
_INLINE_TESTS, _TESTS_PER_LINE = 2, 7

_VERDICT = Note("accept", "Whether the word up to i is in the language.")
_PART = Note(f"part_of_{OWNER}", f"A part of `{OWNER}`, which is too long for one line.")
_STRAY = Note("condition", "A step on the way to the lines below.")


def listing(draft: Draft, output: Node, heading: Sequence[str], directives: Built) -> str:
    """The text of the program whose verdict is `output`, with the directives of `directives`."""
    notes = _with_printed_owners(draft, _lines(draft, output), output)
    names: dict[Node, str] = {}
    uses: Counter[str] = Counter()

    def named(node: Node) -> str:
        if node not in names:
            note = notes[node]
            name = stem = note.name.replace(OWNER, named(note.owner)) if note.owner else note.name
            while name in uses:
                uses[stem] += 1
                name = f"{stem}_{uses[stem]}"
            names[node], uses[name] = name, 1
        return names[node]

    origin = Origin(Span(directives.source, 0, 0))
    sequences = {named(node): Binding(named(node), node, origin) for node in notes}
    comments = {names[node]: note.comment.replace(OWNER, names[note.owner or node]) for node, note in notes.items()}
    return print_program(replace(directives, sequences=sequences), notes=Notes(heading, comments))


def _lines(draft: Draft, output: Node) -> dict[Node, Note]:
    """In their order. A short formula stands in its reader's line, and one that is too long is cut into parts."""
    nodes = list(walk([output]))
    readers = Counter(part for node in nodes for part in node.inputs)
    notes: dict[Node, Note] = {}
    tests: dict[Node, int] = {}
    for node in nodes:
        joins = isinstance(node, Apply) and node.args[0].kind is Kind.BOOL and not _is_table(node)
        tests[node] = sum(tests[part] for part in node.inputs) if joins else int(not isinstance(node, Const))
        note = _VERDICT if node is output else draft.notes.get(node)
        if note and note.optional and not _is_table(node) and tests[node] <= _INLINE_TESTS - (readers[node] > 1):
            note = None
        if not note and tests[node] > _TESTS_PER_LINE and not node.pairwise:
            note = _PART
        if note:
            notes[node], tests[node] = note, 1
    made = {node: place for place, node in enumerate(draft.notes)}
    order = sorted(notes, key=lambda node: (node is output, draft.depth(node), made.get(node, len(made))))
    return {node: notes[node] for node in walk(order) if node in notes}


def _with_printed_owners(draft: Draft, notes: dict[Node, Note], output: Node) -> dict[Node, Note]:
    """A note may speak of a sequence that has no line. Its twin then takes its name and its place."""
    twins = {note.owner: node for node, note in draft.notes.items() if note.name == TWIN and node in notes}
    reader_of = {output: output}
    for node in reversed(list(walk([output]))):
        for part in node.inputs:
            reader_of.setdefault(part, node if node in notes and notes[node] is not _PART else reader_of[node])
    mended = {}
    for node, note in notes.items():
        if note is _PART:
            note = replace(note, owner=reader_of[node])
        elif note.owner and note.owner not in notes:
            if note.name == TWIN:
                note = replace(draft.notes[note.owner], comment=note.comment)
            else:
                note = replace(note, owner=twins[note.owner]) if note.owner in twins else _STRAY
        mended[node] = note
    return mended


def _is_table(node: Node) -> bool:
    """Whether `Draft.looked_up` made it."""
    while isinstance(node, Apply) and node.op is Op.IF:
        node = node.args[2]
    return isinstance(node, Apply) and node.op is Op.LOOKUP
