"""Rewrites a program's graph into the head form, a node at a time, inputs first.

Operators go to the simplifier, and comparisons of reals become integer work. An attention is cut into cases, and each
case becomes what one head can do: fetch a value, or count.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain

from rasp.compiler.ir.forms import HeadForm
from rasp.compiler.ir.heads import averages
from rasp.compiler.ir.labels import own_names
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.provenance import Purpose
from rasp.compiler.rewrite.by_score import Scoring
from rasp.compiler.rewrite.compare_reals import RealComparisons
from rasp.compiler.rewrite.count import Counting
from rasp.compiler.rewrite.encodings import LONGEST_EVALUATED, Encodings, lists_by_position
from rasp.compiler.rewrite.fetch import Fetching
from rasp.compiler.rewrite.ratios import Ratios
from rasp.compiler.rewrite.real_sums import RealSums
from rasp.compiler.rewrite.scored_cases import ScoredCases
from rasp.compiler.rewrite.select import Selecting
from rasp.compiler.rewrite.value_types import ValueTypes
from rasp.compiler.samples import Samples
from rasp.compiler.target import Refusal, Target, limit_table
from rasp.graph.conditions import MASKS, reach
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, TopScore, walk
from rasp.graph.operators import COMPARISONS, evaluate
from rasp.graph.values import Values
from rasp.transformer.masks import Mask
from rasp.words import TokenSet


def rewrite(samples: Samples, target: Target, purposes: Mapping[Node, Purpose], written: Values) -> HeadForm | Refusal:
    """Of the program that `samples` runs. `purposes` and `written` describe its nodes as they were written."""
    simplifier = Simplifier(samples.built.graph, target, own_names(samples.built))
    try:
        return _Rewriter(samples, simplifier, written).head_form(purposes)
    except Refusal as refusal:
        return refusal
    except RecursionError:
        purpose = simplifier.purpose
        return Refusal(f"`{purpose.name}` has too many parts to compile", purpose.origin, "name some of them")
    except OverflowError:  # a constant that is past every float
        return target.too_long(simplifier.purpose, "the values")


class _Rewriter:
    def __init__(self, samples: Samples, simplifier: Simplifier, written: Values) -> None:
        self._samples = samples
        self._roots = [binding.node for binding in (samples.output, samples.built.next) if binding]
        self._written = written
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._done: dict[Node, Node] = {}
        self._cases = cases = ScoredCases(simplifier)
        fetching = Fetching(simplifier, cases)
        self._counting = Counting(simplifier, cases, fetching)
        self._selecting = Selecting(simplifier, cases, fetching, self._counting)
        ratios = Ratios(simplifier, fetching, self._counting)
        self._comparisons = RealComparisons(simplifier, ratios)
        self._real_sums = RealSums(simplifier, cases, fetching, self._counting, self._selecting, ratios)
        self._types = ValueTypes(simplifier, written, self._done, self._roots, self._fetched)
        self._scoring = Scoring(simplifier, cases, self._selecting, ratios, self._comparisons)
        self._ties: dict[Node, Node] = {}  # for each greatest score, the test for reaching it
        self._encodings = Encodings(samples, simplifier, cases, written)
        self._encoded: set[Node] = set()  # the attentions that became position encodings
        target = simplifier.target
        self._lists = lists_by_position(self._roots, written, target.length) if target.length_stated else set()

    def head_form(self, purposes: Mapping[Node, Purpose]) -> HeadForm:
        simplifier, done, sums, decoder = self._simplifier, self._done, self._real_sums, self._samples.built.next
        for node in walk(self._roots):
            simplifier.purpose = purposes[node]
            done[node] = self._node(node, [done[part] for part in node.inputs])
            simplifier.attribute(done[node], purposes[node])
        output = done[self._roots[0]]
        token, token_of = (
            self._types.tokens(decoder.node, TokenSet(simplifier.target.alphabet)) if decoder else (None, {})
        )
        real = simplifier.values[output].kind in Kind.NUMBER and not simplifier.is_exact(output)
        # An output that is 0 on every sample has no size to measure an error against, so it has to be exact.
        approximate = real and self._samples.largest_output(simplifier.target.length) > 0
        sums.expand([output] if real else [], [*([] if approximate else [output]), *([token] if token else [])])
        sources = [(purposes[node], rewritten) for node, rewritten in done.items()]
        purpose, facts = purposes[self._roots[0]], self._written[self._roots[0]]
        form = HeadForm(
            simplifier,
            output,
            purpose,
            facts,
            token,
            token_of,
            sums.quotients,
            sums.approximations,
            sums.between_reals,
            sources,
            self._types.needs_tolerance,
        )
        if simplifier.target.unique_only and (culprit := next(filter(averages, form.nodes()), None)):
            raise self._needs_average(culprit, purposes)
        return form

    def _needs_average(self, head: Node, purposes: Mapping[Node, Purpose]) -> Refusal:
        """It names the written attention that the head is part of, or else the mean whose reader made the head."""
        written = [node for node in self._done if averages(node)]
        owners = (node for node in written if head in walk([self._done[node]]))
        means = (node for node in written if any(map(averages, walk([self._done[node]]))))
        node = next(chain(owners, means), self._roots[0])
        purpose = purposes[node]
        if self._encodings.is_of_position(node):  # a position encoding could stand in for it
            self._simplifier.target.require_length(purpose)
            limit_table(self._simplifier.target.length, purpose, LONGEST_EVALUATED)
        return Refusal(
            f"`{purpose.name}` needs an averaging head: a leftmost or rightmost head cannot count or add",
            purpose.origin,
            hint='compile with the attention "hard", which has both kinds of head, or "average"',
        )

    def _node(self, node: Node, inputs: list[Node]) -> Node:
        simplifier = self._simplifier
        if isinstance(node, Key):
            return self._graph.key(inputs[0])
        if isinstance(node, TopScore):
            top, self._ties[node] = self._scoring.top_and_tie(self._condition(node), inputs[1])
            return top
        if isinstance(node, Apply) and node.args[-1] in self._ties:
            return self._ties[node.args[-1]]
        if isinstance(node, Attend):
            value = self._types.summand(node) if node.reducer in (Reducer.SUM, Reducer.MEAN) else inputs[1]
            condition = self._condition(node)
            by_heads = simplifier.folded(self._attention(node.reducer, condition, value, inputs[2]))
            if encoding := self._encodings.of(node, condition, by_heads):
                self._encoded.add(node)
            return encoding or by_heads
        if not isinstance(node, Apply):
            return node
        if node in self._lists:
            return simplifier.folded(self._graph.apply(node.op, *inputs, table=node.table))
        if node.op is Op.IF:
            for branch, other in ((1, 2), (2, 1)):
                if self._written[node.args[branch]].values == ():  # it is always a fault
                    return inputs[other]
        return (
            self._types.operator(node)
            or (self._as_exists(node) if simplifier.target.unique_only or simplifier.target.shallow else None)
            or self._comparisons.rewritten(node.op, inputs, node.table)
            or simplifier.apply(node.op, *inputs, table=node.table)
        )

    def _as_exists(self, node: Apply) -> Node | None:
        """A test that only tells a count of 0 from the others, such as `count >= 1`, needs no counting."""
        counts = [arg for arg in node.args if isinstance(arg, Attend) and arg.reducer is Reducer.COUNT]
        levels = [arg.value for arg in node.args if isinstance(arg, Const)]
        if node.op not in (*COMPARISONS, Op.TRUTH) or len(counts) != 1 or len(levels) != len(node.args) - 1:
            return None
        if counts[0] in self._encoded or any(isinstance(level, str) or not level <= 1 for level in levels):
            return None
        none, one, more = (
            evaluate(node.op, [arg.value if isinstance(arg, Const) else count for arg in node.args])
            for count in range(3)
        )
        if one != more or one == none:
            return None
        some = self._selecting.exists(self._condition(counts[0]))
        return some if one else self._simplifier.apply(Op.NOT, some)

    def _condition(self, node: Attend) -> Node:
        condition = self._done[node.condition]
        changed = condition is not node.condition
        if changed and reach(self._graph, condition).last > 0 >= reach(self._graph, node.condition).last:
            # `j == i // 2` shows that j is not after i, and its rewriting may not. The mask keeps the head causal.
            return self._graph.all_of([condition, *self._cases.window(MASKS[Mask.UP_TO])])
        return condition

    def _fetched(self, node: Attend, value: Node, default: Node) -> Node:
        """Another value from the position that the attention takes. Of equal extremes, that is the last."""
        condition = self._condition(node)
        if node.reducer in (Reducer.MAX, Reducer.MIN):
            extreme = self._simplifier.apply(Op.EQ, self._done[node.value], self._done[node])
            condition = self._graph.all_of([condition, extreme])
        reducer = Reducer.LEFTMOST if node.reducer is Reducer.LEFTMOST else Reducer.RIGHTMOST
        return self._selecting.outermost(reducer, condition, value, default)

    def _attention(self, reducer: Reducer, condition: Node, value: Node, default: Node) -> Node:
        selecting = self._selecting
        match reducer:
            case Reducer.EXISTS:
                return selecting.exists(condition)
            case Reducer.COUNT:
                return self._counting.count(condition)
            case Reducer.LEFTMOST | Reducer.RIGHTMOST:
                return selecting.outermost(reducer, condition, value, default)
            case Reducer.MAX | Reducer.MIN:
                return selecting.extreme(reducer, condition, value, default)
        if value.kind is Kind.NONE:  # any match is a fault
            return default
        cases = self._cases.of(condition)
        unique = len(cases) <= 1 and all(map(self._cases.is_unique, cases))
        if unique or (reducer is Reducer.MEAN and self._is_own_mean(value)):
            return selecting.any_match(condition, value, default)
        if self._simplifier.values[value].kind not in Kind.NUMBER:
            raise Refusal(
                f"cannot compile the {reducer} of values that may be strings or numbers",
                self._simplifier.purpose.origin,
                hint="take one of them with `leftmost`, or give earlier aggregates a default of the same type",
            )
        if reducer is Reducer.SUM and value.kind in Kind.WHOLE:
            total = self._counting.sum(condition, value)
        else:
            total = self._graph.attend(reducer, condition, value)
        if default is self._graph.const(0):
            return total
        return self._simplifier.apply(Op.IF, selecting.exists(condition), total, default)

    def _is_own_mean(self, value: Node) -> bool:
        """Whether every match holds the same value, so that the mean is the value at any one of them.

        That is so for an integer read at i, and for one constant. It is so for strings too: two matches are a fault.
        """
        facts = self._simplifier.values[value]
        if Kind.INT in facts.kind and max(map(abs, self._simplifier.bounds(value))) > 2**53:
            return False  # a mean of several is a float, which rounds it
        if facts.kind is Kind.STR or (not value.pairwise and facts.kind in Kind.WHOLE):
            return True
        numbers = {number for number in facts.values or () if not isinstance(number, str)}
        return len(numbers) == 1 and facts.kind & Kind.NUMBER in Kind.WHOLE
