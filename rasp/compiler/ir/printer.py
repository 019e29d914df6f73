"""Both intermediate forms as text, for people. The tests run what is printed, and hold it against the program.

The head form prints as a program in the papers' notation, with a line for each head. The register form prints a line
for each head and register, in the syntax of Python.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count

from rasp.compiler.ir.forms import HeadForm, RegisterForm
from rasp.compiler.ir.heads import OneHead
from rasp.compiler.ir.registers import (
    ONE_REGISTER,
    START_REGISTER,
    Flag,
    LinearForm,
    Neurons,
    Periodic,
    PositionTable,
    Power,
    Read,
    Register,
    ScoredHead,
    TokenFeature,
)
from rasp.graph.built import Binding, Built
from rasp.graph.conditions import pairwise_conjuncts, split
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Key, Kind, Lookup, Node, Op
from rasp.graph.printer import print_program
from rasp.graph.scores import keep_best
from rasp.transformer.masks import Mask


def print_heads(form: HeadForm, built: Built) -> str:
    """`built` is the program as it was written, whose names are kept."""
    assert built.output
    graph, origin = form.simplifier.graph.copy(), built.output.origin
    plain: dict[Node, Node] = {}
    for node in form.nodes():
        plain[node] = _plain(graph, form, node, plain)
    own = ((purpose.name, node) for purpose, node in form.sources if purpose.is_named and purpose.origin)
    named = {name: plain[node] for name, node in own if node in plain}
    heads = [plain[node] for node in plain if isinstance(node, OneHead) and plain[node] not in named.values()]
    fresh = (name for number in count(1) if (name := f"head{number}") not in built.sequences)
    named |= dict(zip(fresh, heads)) | {built.output.name: plain[form.output]}
    if form.next and built.next:
        named[f"{built.next.name}_token"] = graph.apply(Op.LOOKUP, plain[form.next], table=Lookup(form.token_of))
    sequences = {name: Binding(name, node, origin) for name, node in named.items()}
    printed = Built(graph, built.source, sequences=sequences, alphabet=built.alphabet)
    return print_program(replace(printed, output=sequences[built.output.name]))


def _plain(graph: Graph, form: HeadForm, node: Node, plain: Mapping[Node, Node]) -> Node:
    """The node in terms that the language can spell."""
    if node in form.quotients:
        return graph.apply(Op.DIV, *(plain[part] for part in form.quotients[node]))
    if node in form.approximations:
        return plain[form.approximations[node].node]
    inputs = [plain[part] for part in node.inputs]
    match node:
        case OneHead():
            return _plain_head(graph, node, inputs, form.simplifier.target.start)
        case Attend():
            return graph.attend(node.reducer, inputs[0], inputs[1], inputs[2])
        case Key():
            return graph.key(inputs[0])
        case Apply() if node.args[0] is graph.token:
            return node
        case Apply(op=Op.INT):
            return graph.apply(Op.ROUND, *inputs)
        case Apply(op=Op.FLOAT):
            return graph.apply(Op.MUL, *inputs, graph.const(1.0))
        case Apply(op=Op.STR):
            return graph.apply(Op.MOD, graph.const("%s"), *inputs)
        case Apply():
            return graph.apply(node.op, *inputs, table=node.table)
    return node


def _plain_head(graph: Graph, head: OneHead, inputs: list[Node], start: bool) -> Node:
    condition, value, default = inputs[:3]
    if head.fetches and not head.rule.is_decisive(start):
        # Which mismatch a head takes is left open, and any will do. Here it is the outermost visible position.
        mask = [
            part for part in pairwise_conjuncts(graph, condition) if split(graph, part).window.mask == head.rule.mask
        ]
        default = graph.attend(
            head.reducer, graph.all_of([] if head.rule.mask is Mask.NONE else mask[:1]), value, default
        )
    for score in inputs[3 : 3 + len(head.rule.by)] if head.rule.top is None else ():
        condition = keep_best(graph, condition, graph.apply(Op.INDICATOR, score) if score.kind is Kind.BOOL else score)
    if head.rule.rank:
        rank = graph.key(inputs[-1])
        best = graph.attend(head.rule.reducer, condition, rank, inputs[-1])
        condition = graph.all_of([condition, graph.apply(Op.EQ, rank, best)])
    return graph.attend(head.reducer, condition, value, default)


def print_registers(form: RegisterForm) -> str:
    return "".join(f"{line}\n" for line in _RegisterPrinter(form).lines())


class _RegisterPrinter:
    def __init__(self, form: RegisterForm) -> None:
        self._form = form
        self._names = {ONE_REGISTER: "one", START_REGISTER: "start"}
        self._heads: dict[ScoredHead, str] = {}

    def lines(self) -> Iterator[str]:
        yield f"start_token = {self._form.target.start}"
        for register in self._form.registers():
            writer = register.writer
            if isinstance(writer, Flag):
                continue
            if isinstance(writer, Read) and writer.head not in self._heads:
                self._heads[writer.head] = f"h{len(self._heads) + 1}"
                yield f"{self._heads[writer.head]} = {self._head(writer.head)}"
            self._names[register] = f"r{len(self._names) - 1}"
            note = f"{self._form.label(register)!r} from {register.low} to {register.high}"
            yield f"{self._names[register]} = {self._written_by(register)}  # {note}"
        for name, output in self._form.outputs.items():
            columns = map(self._linear, output.columns)
            parts = [f"({label!r}, {column})" for label, column in zip(output.labels, columns)] or columns
            yield f"{name} = {output.kind}({', '.join(parts)})"

    def _head(self, head: ScoredHead) -> str:
        score = ", ".join(f"({self._linear(query)}, {self._linear(key)})" for query, key in head.score)
        scale = f", scale={head.scale}" if head.scale != 1 else ""
        return f"head('{head.mask}', '{head.weighting}', score=[{score}]{scale})"

    def _written_by(self, register: Register) -> str:
        match register.writer:
            case TokenFeature(values):
                return f"by_token({list(values)})"
            case Power(exponent):
                return f"position_power({exponent})"
            case Periodic(values):
                return f"periodic({list(values)})"
            case PositionTable(values):
                return f"by_position({list(values)})"
            case Read(head, value):
                return f"{self._heads[head]}.read({self._linear(value)})"
        assert isinstance(register.writer, Neurons)
        return _sum((f"relu({self._linear(form)})", weight) for form, weight in register.writer.weights)

    def _linear(self, form: LinearForm) -> str:
        return _sum((self._names[register], weight) for register, weight in form.terms.items())


def _sum(terms: Iterable[tuple[str, float]]) -> str:
    signed = (
        f"{'-' if weight < 0 else '+'} {name if abs(weight) == 1 else f'{abs(weight)}*{name}'}"
        for name, weight in terms
    )
    text = " ".join(signed) or "0*one"
    return f"-{text[2:]}" if text.startswith("-") else text.removeprefix("+ ")


def print_constructions(form: RegisterForm) -> str:
    """A line for each label, with the constructions that serve it in the order in which they were finished."""
    names: dict[str, dict[str, None]] = {}
    for purpose, name in form.constructions:
        names.setdefault(purpose.label, {})[name] = None
    return "".join(f"{label}  <=  {', '.join(used)}\n" for label, used in names.items())
