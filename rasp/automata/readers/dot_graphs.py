"""A DOT file's nodes and edges, each with the attributes that Graphviz would give it.

pydot parses the text. What is left is to apply defaults: `node [shape=doublecircle]` holds for the nodes that are first
named after it, up to the end of its braces.
"""

from __future__ import annotations

import html
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rasp.errors import RaspError

MAX_DOT_LENGTH = 250_000
MAX_DOT_NESTING = 5  # pydot's time doubles with each pair of braces

Attributes = dict[str, str]

_STRING = r'"(?:\\.|[^"\\])*+"'
_NAME = rf"(?:{_STRING}|[\w.]++)"
_ATTRIBUTES = rf'\[(?:{_STRING}|[^]"])*+\]'
_OPAQUE = rf"{_ATTRIBUTES}|{_NAME}|//[^\n]*|#[^\n]*|/\*.*?\*/"
_NODE_LIST = re.compile(rf"(->\s*)?({_NAME}(?:\s*,\s*{_NAME})++)(\s*{_ATTRIBUTES})?|{_OPAQUE}", re.DOTALL)


@dataclass
class DotGraph:
    name: str
    attributes: Attributes
    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[tuple[str, str, Attributes]] = field(default_factory=list)

    def add(self, body: Mapping[str, Any], defaults: Mapping[str, Attributes]) -> list[str]:
        """Takes in the statements between a pair of braces, as pydot holds them. Returns the nodes that they name."""
        defaults, named = dict(defaults), []
        groups = (group for kind in ("nodes", "edges", "subgraphs") for group in body[kind].values())
        for statement in sorted((item for group in groups for item in group), key=lambda item: item["sequence"]):
            own = _attributes(statement)
            if statement["type"] == "edge":
                sources, targets = (self._ends(end, defaults) for end in statement["points"])
                self.edges += [(source, target, defaults["edge"] | own) for source in sources for target in targets]
                named += sources + targets
            elif statement["type"] != "node":
                named += self.add(statement, defaults)
            elif (keyword := statement["name"].lower()) in defaults:
                defaults[keyword] = defaults[keyword] | own
            else:
                named += self._ends(statement["name"], defaults)
                self.nodes[named[-1]].update(own)
        return named

    def _ends(self, end: str | Mapping[str, Any], defaults: Mapping[str, Attributes]) -> list[str]:
        if not isinstance(end, str):
            return self.add(end, defaults)
        without_port = re.match(rf"{_STRING}|<.*>|[^:]*", end, re.DOTALL)
        name = _text(without_port[0] if without_port else end)
        self.nodes.setdefault(name, dict(defaults["node"]))
        return [name]


def read_dot(text: str) -> DotGraph:
    if len(text) > MAX_DOT_LENGTH:
        raise RaspError(f"the DOT text is longer than the limit of {MAX_DOT_LENGTH:,} characters", hint="use JSON")
    depth = 0
    for piece in re.findall(rf"{_OPAQUE}|[{{}}]", text, re.DOTALL):
        if (depth := depth + {"{": 1, "}": -1}.get(piece, 0)) > MAX_DOT_NESTING:
            raise RaspError(f"the DOT text has braces more than {MAX_DOT_NESTING} deep")
    with warnings.catch_warnings(action="ignore"):  # pydot calls pyparsing by names that are deprecated
        from pydot.dot_parser import GraphParser
        from pyparsing import ParseBaseException
    try:
        graphs = GraphParser.parser.parse_string(_NODE_LIST.sub(_for_pydot, text), parse_all=True)
    except ParseBaseException as error:
        raise RaspError(
            f"the automaton is not valid DOT: line {error.lineno} cannot be read: {error.line.strip()[:80]}"
        ) from None
    except TypeError as error:  # pydot passes attributes as keyword arguments, and some names are taken
        raise RaspError(f"the DOT text has an attribute that cannot be read: {error}") from None
    if len(graphs) > 1:
        raise RaspError(f"the DOT text has {len(graphs)} graphs, and an automaton is one")
    body = graphs[0].obj_dict
    if body["type"] != "digraph":
        raise RaspError("the DOT graph is undirected", hint="an automaton is a `digraph`, with edges p -> q")
    graph = DotGraph(_text(body["name"]), _attributes(body))
    for statement in body["nodes"].get("graph", ()):
        graph.attributes |= _attributes(statement)
    graph.add(body, {"node": {}, "edge": {}, "graph": {}})
    return graph


def _for_pydot(match: re.Match[str]) -> str:
    """Graphviz takes `p, q [shape=box; color=red]`. pydot takes neither the list of nodes nor the semicolon."""
    arrow, names, attributes = match.groups("")
    if not names:
        return _without_semicolons(match[0]) if match[0].startswith("[") else match[0]
    attributes = _without_semicolons(attributes)
    nodes = re.findall(_NAME, names)
    if attributes and not arrow:
        return " ".join(node + attributes for node in nodes)
    return f"{arrow}{{{' '.join(nodes)}}}{attributes}"


def _without_semicolons(attributes: str) -> str:
    return re.sub(rf"({_STRING}|&#?\w+;)|;", lambda match: match[1] or ",", attributes)


def _attributes(statement: Mapping[str, Any]) -> Attributes:
    return {_text(name): _text(value or "") for name, value in statement["attributes"].items()}


def _text(value: str) -> str:
    """What Graphviz shows for a name or a value, which is bare, in quotes, or HTML in angle brackets."""
    if value.startswith("<"):
        return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"(?i)<br[^>]*>", "\n", value[1:-1])))
    if value.startswith('"'):
        return html.unescape(re.sub(r'\\(["\\])|\\(?!lambda)[nlr]', lambda escape: escape[1] or "\n", value[1:-1]))
    return value
