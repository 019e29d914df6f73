"""Every way to write attention, as the graph's one attention node."""

from __future__ import annotations

from rasp.builder.limits import ATTENTION_STEPS
from rasp.builder.operators import node_for, sequence
from rasp.builder.positions import aligned, too_many_positions
from rasp.builder.site import SyntaxSite
from rasp.builder.values import At, ComparisonSign, PositionVariable, Selector, Sop, Value, noun
from rasp.graph.conditions import split
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Const, Kind, Node, Op, Reducer
from rasp.graph.scores import keep_best

CONDITION_WORDS = ("count", "exists", "forall")
_SPLIT_STEPS = 12  # for each part of a condition


def attend(
    site: SyntaxSite,
    word: str,
    binder: PositionVariable,
    conditions: list[Value],
    score: Value,
    value: Value,
    default: Value,
) -> At:
    """The papers' forms. `score` is None where there is no `by`, and `default` for those that take none."""
    graph, origin = site.graph, site.origin
    site.spend(ATTENTION_STEPS)
    parts = (*conditions, score, value, default)
    free = {variable for part in parts if isinstance(part, At) for variable in part.variables}
    outer = tuple(sorted(free - {binder}, key=lambda variable: variable.serial))
    if len(outer) > 1:
        raise too_many_positions(site, (*outer, binder))

    def node(part: Value) -> Node:
        only_binder = isinstance(part, At) and part.variables == (binder,)
        return graph.key(part.node) if only_binder else aligned(site, part, ())

    tests, operand = list(map(node, conditions)), node(value)
    if score is not None:
        tests = [keep_best(graph, graph.all_of(tests, origin), node(score), origin)]
    if word in CONDITION_WORDS:
        tests.append(graph.apply(Op.NOT, operand, origin=origin) if word == "forall" else operand)
        reducer = Reducer.COUNT if word == "count" else Reducer.EXISTS
        found = graph.attend(reducer, graph.all_of(tests, origin), origin=origin)
        return At(graph.apply(Op.NOT, found, origin=origin) if word == "forall" else found, outer)
    if default is None and operand.kind is Kind.STR:
        raise site.error(f"`{word}` takes numbers, not strings", "`tokens_int` holds the tokens as integers")
    fallback = None if default is None else node(default)
    if fallback is not None and word in ("leftmost", "rightmost"):
        operand, fallback = _truth_values(graph, operand, fallback)
    return At(graph.attend(Reducer(word), graph.all_of(tests, origin), operand, fallback, origin), outer)


def _truth_values(graph: Graph, value: Node, default: Node) -> tuple[Node, Node]:
    """The papers write 0 and 1 for False and True."""
    spelled = {graph.const(0): graph.false, graph.const(1): graph.true}
    pair = spelled.get(value, value), spelled.get(default, default)
    return pair if all(node.kind is Kind.BOOL for node in pair) else (value, default)


def select(site: SyntaxSite, keys: Value, queries: Value, comparison: Value) -> Selector:
    if not isinstance(comparison, ComparisonSign):
        raise site.error(
            "the third argument of `select` is one of == != < <= > >=",
            "write select(keys, queries, ==); for any other test, define y(i) := count [True] (...)",
        )
    key = site.graph.key(sequence(site, keys, "the keys of `select`"))
    return Selector(node_for(site, Op(comparison.op), [key, sequence(site, queries, "the queries of `select`")]))


def aggregate(site: SyntaxSite, selector: Value, values: Value, default: Value = 0) -> Sop:
    if not isinstance(selector, Selector):
        raise site.error(
            f"the first argument of `aggregate` must be a selector, not {noun(selector)}",
            "write aggregate(select(keys, queries, ==), values)",
        )
    graph = site.graph
    value = graph.key(sequence(site, values, "the values of `aggregate`"))
    fallback = sequence(site, default, "the default of `aggregate`")
    site.spend(ATTENTION_STEPS)
    # Where at most one position is selected, `leftmost` equals the mean, and its type shows that no fraction arises.
    single = site.workshop.selects_at_most_one
    if selector.node not in single:
        site.spend_on_condition(selector.node, _SPLIT_STEPS)
        single[selector.node] = _at_most_one(graph, selector.node)
    reducer = Reducer.LEFTMOST if single[selector.node] else Reducer.MEAN
    return Sop(graph.attend(reducer, selector.node, value, fallback, site.origin))


def _at_most_one(graph: Graph, condition: Node) -> bool:
    parts = split(graph, condition)
    return (
        parts.window.first == parts.window.last
        or any(equality.key is graph.position for equality in parts.equalities)
        or any(
            isinstance(test, Apply)
            and test.op is Op.EQ
            and test.args[0] is graph.position
            and isinstance(test.args[1], Const)
            for test in parts.keys
        )
    )


def value_at(site: SyntaxSite, container: Sop, position: Value) -> Sop:
    """`s[k]`: a negative position counts from the end, and one that is not there gives 0."""
    graph, origin = site.graph, site.origin
    value, wanted = graph.key(container.node), sequence(site, position)
    if position in (0, -1):
        unused = graph.false if value.kind is Kind.BOOL else graph.const("" if value.kind is Kind.STR else 0)
        if position:
            return Sop(graph.attend(Reducer.RIGHTMOST, graph.true, value, unused, origin))
        so_far = node_for(site, Op.LE, [graph.key(graph.position), graph.position])  # which shows that it is causal
        return Sop(graph.attend(Reducer.LEFTMOST, so_far, value, unused, origin))
    length = graph.attend(Reducer.COUNT, graph.true, origin=origin)
    negative = node_for(site, Op.LT, [wanted, graph.const(0)])
    target = node_for(site, Op.IF, [negative, node_for(site, Op.ADD, [length, wanted]), wanted])
    condition = node_for(site, Op.EQ, [graph.key(graph.position), target])
    absent = graph.false if value.kind is Kind.BOOL else None
    return Sop(graph.attend(Reducer.LEFTMOST, condition, value, absent, origin))


def value_somewhere(site: SyntaxSite, container: Sop, item: Value) -> Sop:
    """`x in s`."""
    condition = node_for(site, Op.EQ, [site.graph.key(container.node), sequence(site, item)])
    return Sop(site.graph.attend(Reducer.EXISTS, condition, origin=site.origin))
