"""Operators on whatever a name can hold: computed now on constants, and added to the graph on sequences."""

from __future__ import annotations

from collections.abc import Sequence

from rasp.builder.applications import computed
from rasp.builder.limits import OPERATOR_STEPS
from rasp.builder.positions import aligned, positioned, variables_of
from rasp.builder.site import SyntaxSite
from rasp.builder.values import At, Builtin, Function, Selector, Sop, Value, is_atom, noun
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Const, Key, Kind, Lookup, Node, Op
from rasp.graph.operators import COMPARISONS
from rasp.syntax import tree

_ON_SELECTORS = (Op.AND, Op.OR, Op.NOT)
LOOSE_IN = "outside a definition `in` binds most loosely: bracket it, as in (x in xs) or p"
_NEVER_EQUAL = "a string never equals a number, so this comparison is the same everywhere"
_TOKENS_ARE_STRINGS = "`tokens` holds strings, even for numeric input; `tokens_int` holds integers"


def is_token(graph: Graph, node: Node) -> bool:
    """The token at either position, as it is or as a string."""
    sequence = node.sequence if isinstance(node, Key) else node
    return (sequence.args[0] if isinstance(sequence, Apply) and sequence.op is Op.STR else sequence) is graph.token


def varies(value: Value) -> bool:
    return isinstance(value, At | Sop | Selector)


def apply(site: SyntaxSite, op: Op, *values: Value, table: Lookup | None = None, strict: bool = False) -> Value:
    """A position-wise operator. An atom beside a sequence stands for that constant at every position."""
    types = set(map(type, values)) - {bool, int, float, str}
    if not types:
        return site.compute(op, values, table)
    if types == {Sop}:
        return Sop(node_for(site, op, [sequence(site, value) for value in values], table, strict))
    if types == {At}:
        variables = variables_of(site, values)
        return At(node_for(site, op, [aligned(site, value, variables) for value in values], table, strict), variables)
    if op in _ON_SELECTORS and all(isinstance(value, Selector) for value in values):
        return Selector(node_for(site, op, [value.node for value in values], table, strict))
    if At in types:
        for value, operand in zip(values, _operand_sites(site, len(values))):
            positioned(operand, value)
    hint = "selectors combine only with each other, by `and`, `or` and `not`" if Selector in types else None
    if op in _ON_SELECTORS and types & {list, dict}:
        hint = LOOSE_IN
    raise site.error(f"`{_spelling(op)}` does not apply to {' and '.join(map(noun, values))}", hint)


def node_for(site: SyntaxSite, op: Op, args: Sequence[Node], table: Lookup | None = None, strict: bool = False) -> Node:
    """Refuses what would fail at every position of every word."""
    strings = [arg.kind is Kind.STR for arg in args]
    mixed = any(strings) and any(arg.kind in Kind.NUMBER for arg in args)
    site.spend(OPERATOR_STEPS)
    for arg in args:
        if type(arg) is Const:
            site.spend_on_atom(arg.value)
    size = len(site.graph)
    node = site.graph.apply(op, *args, table=table, strict=strict, origin=site.origin)
    if type(node) is Const and len(site.graph) > size:
        site.keep(node.value)
    if op is Op.POW and all(arg.kind is Kind.BOOL for arg in args):
        site.workshop.warn(site.error("`^` is a power, even of Booleans", "for exclusive or, write a != b"))
    if op in (Op.EQ, Op.NE) and not site.calls:
        _note_spelled_token(site, args)
    if mixed and op in (Op.EQ, Op.NE):
        site.workshop.warn(site.error(_NEVER_EQUAL, _TOKENS_ARE_STRINGS))
    elif (
        (mixed and (op in COMPARISONS or op in (Op.MIN, Op.MAX)))
        or (any(strings) and op in (Op.ROUND, Op.DIV))
        or (op is Op.INDEX and args[0].kind in Kind.NUMBER)
        or (node.kind is Kind.NONE and table is None and all(arg.kind for arg in args))
    ):
        held = " and ".join("strings" if string else "numbers" for string in strings)
        raise site.error(f"`{_spelling(op)}` does not apply to {held}", _TOKENS_ARE_STRINGS if any(strings) else None)
    return node


def _note_spelled_token(site: SyntaxSite, args: Sequence[Node]) -> None:
    """Only a string that is written out. A name, like a function or a loaded file, may serve many alphabets."""
    for side, written in zip(args[::-1], (operand.tree for operand in _operand_sites(site, 2))):
        if isinstance(written, tree.Literal) and isinstance(written.value, str) and is_token(site.graph, side):
            site.workshop.spelled_tokens.append((written.value, site.at(written).origin))


def sequence(site: SyntaxSite, value: Value, role: str = "this") -> Node:
    """Where a whole sequence is due."""
    if isinstance(value, Sop):
        return value.node
    if is_atom(value):
        return site.graph.const(value)
    hint = "leave out the position: write `a` for `a(i)`" if isinstance(value, At) else None
    raise site.error(f"{role} must be a sequence or a constant, not {noun(value)}", hint)


def truthy(site: SyntaxSite, value: Value) -> bool:
    """Of what is known while the program is built."""
    value = computed(site, value)
    if not (is_atom(value) or isinstance(value, list | dict | Function | Builtin)):
        hint = "`has_focus` tells whether a row selects anything" if isinstance(value, Selector) else None
        raise site.error(f"{noun(value)} is neither true nor false", hint)
    return bool(value)


def _spelling(op: Op) -> str:
    return {Op.NEG: "-", Op.INDEX: "[ ]", Op.LOOKUP: "[ ]"}.get(op, op.value)


def _operand_sites(site: SyntaxSite, count: int) -> list[SyntaxSite]:
    operands: Sequence[tree.Expression] = ()
    match site.tree:
        case tree.Binary(left=left, right=right) | tree.Connective(left=left, right=right):
            operands = (left, right)
        case tree.Conditional(condition=condition, then=then, otherwise=otherwise):
            operands = (condition, then, otherwise)
        case tree.Call(arguments=operands) | tree.Chain(operands=operands):
            pass
    return [site.at(operand) for operand in operands] if len(operands) == count else [site] * count
