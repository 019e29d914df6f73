"""A graph as a program in the papers' notation, with the same values on every word that raises no error.

Nodes are written inputs first. One gets a definition of its own if the program named it, if it is long or shared, or if
it is an attention inside another. The rest are written in place. `spelling` supplies the text of each construct.
"""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from rasp.errors import RaspError
from rasp.graph.attention_writer import AttentionWriter
from rasp.graph.built import Built
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Lookup, Node, Op, Position, Reducer, Token, walk
from rasp.graph.spelling import MEANINGFUL_NAME, Phrase, Spelling
from rasp.graph.switches import Switch, switch_of
from rasp.words import TokenSet

# Sizes count nodes. A shared expression is named unless it is trivial, and any expression once it is long.
_TRIVIAL = 3
_LONG = 40
_MAX_SIZE = 1 << 16
_INLINE_ENTRIES = 8
_INLINE_TEXT, _LINE_WIDTH = 60, 110

_TOKEN_NAMES = {Op.STR: "tokens", Op.INT: "tokens_int", Op.FLOAT: "tokens_float", Op.TRUTH: "tokens_bool"}


@dataclass(frozen=True)
class Notes:
    """The comments of a program that is made to be read: a heading, and one for each name.

    Its maker has named what deserves a line, so the printer names nothing for being long or shared.
    """

    heading: Sequence[str]
    comments: Mapping[str, str]


def print_program(
    built: Built, node: Node | None = None, spelling: Spelling | None = None, notes: Notes | None = None
) -> str:
    """The whole program, or what `node` needs with `node` as its output. Without notes, each statement is one line."""
    printer = _Printer(built, spelling or Spelling(), notes)
    lines = printer.program() if node is None else printer.sequence(node)
    return "".join(f"{line}\n" for line in lines)


def _predefined(node: Node) -> str | None:
    match node:
        case Token():
            return "tokens_asis"
        case Apply(args=(Token(),)):
            return _TOKEN_NAMES.get(node.op)
    return None


def _is_leaf(node: Node) -> bool:
    return isinstance(node, Const | Position) or _predefined(node) is not None


def _commented(text: str) -> list[str]:
    """Every line end is a space here, so no text can leave its comment."""
    lines = textwrap.wrap(" ".join(text.splitlines()), _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


class _Printer:
    def __init__(self, built: Built, spelling: Spelling, notes: Notes | None) -> None:
        self._notes = notes
        self._switches: dict[Node, Switch | None] = {}
        self._wanted: set[Node] = set()
        self._table_stem = "table"
        self._built = built
        self._spelling = spelling
        self._tokens = TokenSet(built.alphabet or ())
        self._lines: list[str] = []
        self._taken = set(built.sequences)
        self._suffixes: dict[str, count[int]] = {}
        self._tables: dict[object, Phrase] = {}
        self._names: dict[Node, str] = {}
        self._phrases: dict[tuple[Node, str], Phrase] = {}  # at i, and where there is no attention in it, at j
        self._attentions = AttentionWriter(built.graph, spelling, self._phrases)

    def program(self) -> list[str]:
        built = self._built
        roles = {role: binding for role, binding in (("next", built.next), ("output", built.output)) if binding}
        wanted = {name: binding.node for name, binding in built.sequences.items()}
        wanted |= {binding.name: binding.node for binding in roles.values()}
        names = self._define(wanted)
        dialect = [built.dialect, *sorted(built.options)] if built.dialect else []
        return [
            *(line for text in (self._notes.heading if self._notes else ()) for line in _commented(text)),
            *self._directive("dialect", map(self._spelling.name, dialect)),
            *self._directive("alphabet", (self._spelling.atom(token).text for token in built.alphabet or ())),
            *(self._spelling.fill("directive", role, self._spelling.name(names[roles[role].name])) for role in roles),
            *self._directive("halt", (self._spelling.atom(token).text for token in built.halt)),
            *self._max_len(),
            *self._directive("words", ["spaced"] * (built.spaced and built.alphabet is None)),
            *self._lines,
        ]

    def sequence(self, node: Node) -> list[str]:
        needed = set(walk([node]))
        wanted = {name: binding.node for name, binding in self._built.sequences.items() if binding.node in needed}
        # The last definition is the output.
        output = next((name for name in wanted if wanted[name] is node), None) or self._fresh("result")
        first = {part: name for name, part in reversed(wanted.items()) if part is not node and not _is_leaf(part)}
        self._define({name: part for part, name in first.items()} | {output: node})
        alphabet = (self._spelling.atom(token).text for token in self._built.alphabet or ())
        return [*self._directive("alphabet", alphabet), *self._max_len(), *self._lines]

    def _max_len(self) -> list[str]:
        limit = self._built.max_len
        return [self._spelling.fill("directive", self._spelling.name("max_len"), str(limit))] if limit else []

    def _directive(self, word: str, items: Iterable[str]) -> list[str]:
        return [self._spelling.fill("directive", word, text)] if (text := ", ".join(items)) else []

    def _define(self, wanted: dict[str, Node]) -> dict[str, str]:
        """Writes the definitions, and returns the name that each wanted one ended up with."""
        self._taken.update(wanted)
        self._wanted = set(wanted.values())
        names = {name: self._fresh(name) if MEANINGFUL_NAME.fullmatch(name) else name for name in wanted}
        final = {node: names[name] for name, node in reversed(wanted.items()) if not _is_leaf(node)}
        bindings = self._built.bindings[::-1]
        stems = {binding.node: binding.name for binding in bindings}
        own = {binding.node: binding.name for binding in bindings if not binding.origin.span.source.library}
        nodes = list(walk(wanted.values(), inputs=self._operands))
        uses = Counter(operand for node in nodes for operand in self._operands(node))
        in_attention: set[Node] = set()
        for node in reversed(nodes):
            if isinstance(node, Attend) or (node in in_attention and node not in final and node not in own):
                in_attention.update(self._operands(node))
        sizes: dict[Node, int] = {}
        for node in nodes:
            size = 1 if _is_leaf(node) else sum(sizes[part] for part in self._operands(node)) + (type(node) is not Key)
            if size > _MAX_SIZE:
                raise RaspError("this condition is too long to write as one expression", node.origin)
            self._table_stem = f"{final[node]}_table" if self._notes and node in final else "table"
            self._write(node)
            unwieldy = not self._notes and (size > _LONG or (uses[node] > 1 and size > _TRIVIAL))
            nested = isinstance(node, Attend) and node in in_attention
            if not (node.pairwise or _is_leaf(node)) and (node in final or node in own or unwieldy or nested):
                self._name(node, final.get(node) or self._fresh(own.get(node) or stems.get(node, "step")))
                size = 1
            sizes[node] = size
        for name, node in wanted.items():
            if self._names.get(node) != names[name]:
                self._statement(names[name], node)
        return names

    def _operands(self, node: Node) -> tuple[Node, ...]:
        if isinstance(node, Attend):
            return self._attentions.operands(node)
        if node not in self._switches:
            self._switches[node] = None if node.pairwise else switch_of(node, self._wanted)
        switch = self._switches[node]
        return switch.operands if switch else node.inputs

    def _fresh(self, stem: str) -> str:
        name = stem = f"my_{stem}" if MEANINGFUL_NAME.fullmatch(stem) else stem
        while name in self._taken:
            name = f"{stem}_{next(self._suffixes.setdefault(stem, count(1)))}"
        self._taken.add(name)
        return name

    def _statement(self, name: str, node: Node) -> None:
        if self._notes and (comment := self._notes.comments.get(name)):
            self._lines += ["", *_commented(comment)]
        self._lines.append(self._spelling.fill("define", self._spelling.name(name), self._phrases[node, "i"].text))

    def _name(self, node: Node, name: str) -> None:
        self._statement(name, node)
        self._names[node] = name
        for at in "ij":
            self._phrases[node, at] = self._read(name, at)

    def _read(self, name: str, at: str) -> Phrase:
        return Phrase(self._spelling.fill("at", self._spelling.name(name), at))

    def _write(self, node: Node) -> None:
        if isinstance(node, Attend):
            self._phrases[node, "i"] = self._attentions.phrase(node)
        elif isinstance(node, Key):
            self._phrases[node, "i"] = self._phrases[node.sequence, "j"]
        else:
            for at in "ij":
                if all((operand, at) in self._phrases for operand in self._operands(node)):
                    self._phrases[node, at] = self._expression(node, at)

    def _expression(self, node: Node, at: str) -> Phrase:
        spelling = self._spelling
        if name := _predefined(node):
            return self._read(name, at)
        if isinstance(node, Const):
            return spelling.atom(node.value)
        if not isinstance(node, Apply):
            return Phrase(at)
        if switch := self._switches.get(node):
            return self._switch(switch, at)
        first, operands = node.args[0], [self._phrases[arg, at] for arg in node.args]
        match node:
            case Apply(op=Op.EQ, args=(_, Const(value=str(symbol)))) if self._is_token_test(first, symbol):
                return Phrase(spelling.fill("Q", spelling.name(symbol), at))
            case Apply(op=Op.NOT, args=(Attend(reducer=Reducer.EXISTS) as exists,)) if exists not in self._names:
                return self._attentions.forall(exists) or spelling.join(Op.NOT, *operands)
            case Apply(op=Op.IN, table=Lookup() as table):
                return spelling.join(Op.IN, *operands, self._table(table, keys_only=True))
            case Apply(table=Lookup() as table):
                return spelling.join(Op.INDEX, self._table(table, keys_only=False), *operands)
            case Apply(op=Op.TRUTH) if first.kind in Kind.NUMBER:
                return spelling.join(Op.NE, *operands, spelling.atom(0))
            case Apply(op=Op.TRUTH):
                return spelling.join(Op.NOT, spelling.join(Op.IN, *operands, spelling.items([0, ""])))
        return spelling.join(node.op, *operands)

    def _is_token_test(self, node: Node, symbol: str) -> bool:
        declared = symbol in self._tokens
        return _predefined(node) == "tokens" and declared and symbol.isascii() and symbol.isalnum()

    def _table(self, table: Lookup, keys_only: bool) -> Phrase:
        if table in self._tables:
            return self._tables[table]
        literal = self._spelling.items(table.entries) if keys_only else self._literal(table)
        return literal if keys_only and len(table.entries) <= _INLINE_ENTRIES else self._bound(table, literal.text)

    def _literal(self, table: Lookup) -> Phrase:
        if table.size is None:
            return self._spelling.entries(table.entries)
        return self._spelling.items(table.entries[index] for index in range(table.size))

    def _bound(self, identity: object, literal: str) -> Phrase:
        """A table's name. Among notes, a short table stands where it is read."""
        if self._notes and len(literal) <= _INLINE_TEXT:
            return Phrase(literal)
        if identity not in self._tables:
            self._tables[identity] = Phrase(self._spelling.name(self._fresh(self._table_stem)))
            self._lines += [""] * bool(self._notes) + [
                self._spelling.fill("bind", self._tables[identity].text, literal)
            ]
        return self._tables[identity]

    def _switch(self, switch: Switch, at: str) -> Phrase:
        spelling, key = self._spelling, self._phrases[switch.key, at]
        entries = (
            map(self._literal, switch.rows) if switch.column else (self._phrases[x, at] for x in switch.operands[1:])
        )
        rows = [f"{spelling.atom(name).text}: {entry.text}" for name, entry in zip(switch.entries, entries)]
        text = ", ".join(rows)
        if not switch.column:
            return spelling.join(Op.INDEX, Phrase(spelling.fill("dict", text)), key)
        if self._notes and len(text) > _LINE_WIDTH:
            text = "\n  " + ",\n  ".join(rows) + "\n"
        table = self._bound(text, spelling.fill("dict", text))
        return spelling.join(Op.INDEX, spelling.join(Op.INDEX, table, key), self._phrases[switch.column, at])
