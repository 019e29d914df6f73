"""Finite automata drawn in DOT. A double circle accepts, and an edge from an invisible node marks the start."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection

from rasp.alphabets import read_alphabet
from rasp.automata.dot import read_list
from rasp.automata.readers.diagrams import EMPTY_MOVES, PUSHDOWN, TRANSDUCER, Diagram, not_finite
from rasp.automata.readers.dot_graphs import Attributes, DotGraph, read_dot
from rasp.automata.readers.parsing import warn
from rasp.errors import RaspError
from rasp.words import Atom, show

MAX_MONA_VARIABLES = 10

_ANY_TOKEN = ("Σ", "\\Sigma")
_MARKER_NAME = re.compile(r"\s*|_*(?:start|init|initial)\d*", re.IGNORECASE)
_IF_TOKENS = "if these are tokens, pass an alphabet that has them"
# Labels such as "a, Z / AZ" and "a, ε → Z"; then "a / 0" and "a:b"; then "a & !b", "a|b", "a-z", "[ab]" and "Σ - a".
_STACK_LABEL = re.compile(r"(?m)^[^,/:→]+,\s*[^\s,<]+\s*(?:/|;|->|→|\\to|\\rightarrow)\s*[^\s,]")
_OUTPUT_LABEL = re.compile(r"[^\s,<]\s*(?:/|:|->|→)\s*[^\s,>]")
_FORMULA_LABEL = re.compile(
    r"[\w)]\s*[&|+∧∨]+\s*[\w(]|[!~¬]\s*[\w(]|"
    r"(?<!\w)\w(?:-|\.\.+)\w(?!\w)|\[[^\s,]+\]|\{\w.*\}|^true$|"
    r"\.\.\.|…|\w\s+(?:or|and)\s+\w|^(?:else|others?|otherwise|any)$|"
    r"(?:Σ|\\Sigma)\s*[-−∖\\]|\w[*+](?!\w)|\w;\s*\w|\(\w.*\)|\b(?:not|except)\s+\w"
)


def dot_diagram(text: str, alphabet: tuple[Atom, ...] | None) -> Diagram:
    graph = read_dot(text)
    if alphabet is None and "alphabet" in graph.attributes:
        alphabet = read_alphabet(read_list(graph.attributes["alphabet"]))
    diagram = Diagram(alphabet, accepting={name for name, node in graph.nodes.items() if _accepts(node)})
    outputs = [label for node in graph.nodes.values() if re.search(r"\w\s*[/|]\s*\w", label := node.get("label", ""))]
    if outputs and not diagram.accepting:
        raise not_finite(f"{TRANSDUCER}, a Moore machine", f"no state accepts, and one is labelled {show(outputs[0])}")
    markers, labelled = _start_markers(graph), []
    if markers and not diagram.accepting and len(graph.nodes) - len(markers) > 1:
        warn(RaspError("no state accepts, so the language is empty", hint="mark one with shape=doublecircle"))
    for source, target, edge in graph.edges:
        if source in markers:
            diagram.starts.append(target)
        elif "invis" not in edge.get("style", ""):
            ways = {"back": [(target, source)], "both": [(source, target), (target, source)]}
            labelled += [(p, edge.get("label", ""), q) for p, q in ways.get(edge.get("dir", ""), [(source, target)])]
    if graph.name == "MONA_DFA" and all(re.fullmatch(r"[01X][01X ,\n]*", label) for _, label, _ in labelled):
        # MONA's first move reads no position of the word.
        diagram.starts = [q for p, _, q in labelled if p in diagram.starts]
        diagram.moves = [(p, bits, q) for p, label, q in labelled for bits in _bits(label)]
        return diagram
    tokens = set(map(str, alphabet or ()))
    moves = [(p, token, q) for p, label, q in labelled for token in _tokens(label, tokens, f"{p} -> {q}")]
    every = tokens or {token for _, token, _ in moves} - {"", *_ANY_TOKEN}
    for source, token, target in moves:
        diagram.moves += [
            (source, one, target) for one in (every if token in _ANY_TOKEN and token not in tokens else [token])
        ]
    return diagram


def _accepts(node: Attributes) -> bool:
    doubled = node.get("shape", "").lower().startswith("double") or node.get("peripheries") == "2"
    return doubled or "accepting" in node.get("style", "")  # TikZ's style, for dot2tex


def _start_markers(graph: DotGraph) -> set[str]:
    """The nodes that are not states: no edge enters or reads from them, and they are invisible or named for the job."""
    states = {target for _, target, _ in graph.edges}
    states |= {source for source, _, edge in graph.edges if edge.get("label", "").strip().lower() not in ("", "start")}
    others = {name: node for name, node in graph.nodes.items() if name not in states}
    # A marker may have its shape from `node [shape=doublecircle]`, but then it is hidden.
    named = {name for name, node in others.items() if _MARKER_NAME.fullmatch(name) and not _accepts(node)}
    return named | {name for name, node in others.items() if _is_invisible(node)}


def _is_invisible(node: Attributes) -> bool:
    unframed = (
        node.get("shape", "").lower() in ("point", "none", "plain", "plaintext") or node.get("peripheries") == "0"
    )
    return unframed or "invis" in node.get("style", "") or not node.get("label", "named").strip()


def _tokens(label: str, tokens: Collection[str], edge: str) -> list[str]:
    """Those that the label lists, with "" for the empty move."""
    items = [label] if label in tokens else read_list(label)
    if items and all(item in tokens for item in items):
        return items
    label = re.sub(r"\$([^$]+)\$", r"\1", label.strip()) if "$" not in items else label  # LaTeX, for dot2tex
    sign = f"the edge {edge} is labelled {show(' '.join(label.split()))}"
    if _STACK_LABEL.search(label):
        raise not_finite(PUSHDOWN, sign, _IF_TOKENS)
    if _OUTPUT_LABEL.search(label):
        raise not_finite(TRANSDUCER, sign, _IF_TOKENS)
    if _FORMULA_LABEL.search(label):
        raise RaspError(
            f"{sign}, which looks like a formula or a class", hint=f"list the tokens with commas; {_IF_TOKENS}"
        )
    if not (items := read_list(label)):
        raise RaspError(
            f"the edge {edge} has no label", hint="list its tokens, or write ε for a move that reads nothing"
        )
    items = [re.sub(r"^'(.+)'$", r"\1", item) for item in items]
    return ["" if item in EMPTY_MOVES and item not in tokens else item for item in items]


def _bits(label: str) -> list[str]:
    """MONA writes a line for each variable and a column for each case. A token is a column's bits, and X is either."""
    lines = label.split("\n")
    if len(lines) > MAX_MONA_VARIABLES:
        raise RaspError(f"MONA's automaton has more than {MAX_MONA_VARIABLES} free variables")
    columns = zip(*(re.findall("[01X]", line) for line in lines))
    return [
        "".join(bits) for column in columns for bits in itertools.product(*(bit.replace("X", "01") for bit in column))
    ]
