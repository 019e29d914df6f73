"""The last lines of a program: from what is known before a token to the verdict after it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from rasp.automata.tables import Codes
from rasp.graph.nodes import Apply, Attend, Const, Node, Op, Position, Reducer, walk
from rasp.synthesis.draft import Draft
from rasp.synthesis.expressions import Expresser
from rasp.synthesis.knowledge import Knowledge
from rasp.synthesis.machine import LOST, WON, Recogniser, members
from rasp.synthesis.signals import ANY, Role, Signal, determines

# With more, the verdict is unlikely to be a short formula, and one try at it is enough.
_FEW_SITUATIONS = 100


def verdict(draft: Draft, recogniser: Recogniser, knowledge: Knowledge, *, fetches: bool) -> Node:
    """The knowledge suffices. Without `fetches`, the only attentions added are `exists` and `forall`."""
    states = [next(members(states)) for states in knowledge.possible]
    cases = np.ix_(states, knowledge.signals[0].cells[0])
    moves, accepts = recogniser.moves[cases], recogniser.accepts[cases]
    earlier = [signal for signal in knowledge.signals if signal.role is not Role.INCLUSIVE]
    twins = [signal for signal in knowledge.signals if signal.role is Role.INCLUSIVE]
    pools = [earlier]
    if twins and len(knowledge) <= _FEW_SITUATIONS:
        pools.insert(0, [earlier[0], *twins, *earlier[1:]])
        # The twins of the deepest signals may do in their place.
        deepest = max(draft.depth(signal.node) for signal in twins)
        instead = [earlier[0], *twins, *(signal for signal in earlier[1:] if draft.depth(signal.node) < deepest)]
        if determines(instead, 2 * np.minimum(moves, 0) + accepts):
            pools[0] = instead
    choices = [_Verdict(draft, pool, moves, accepts, fetches).node() for pool in pools]
    return min(choices, key=lambda node: (draft.depth(node), draft.size(node)))


class _Verdict:
    def __init__(self, draft: Draft, signals: Sequence[Signal], moves: Codes, accepts: Codes, fetches: bool) -> None:
        self._draft = draft
        self._signals = signals
        self._moves = moves
        self._accepts = accepts
        self._fetches = fetches
        self._paid: frozenset[Node] = frozenset()

    def node(self) -> Node:
        draft, lost, won = self._draft, self._moves == LOST, self._moves == WON
        # A move into a sink may have a verdict of its own, as the last token of a finite language has. If none does,
        # the attention that looks for such a move can include position i.
        inclusive = not self._accepts[lost].any() and bool(self._accepts[won].all())
        final = np.where((lost | won) & inclusive, ANY, self._accepts)
        when = "this token" if inclusive else "more tokens"
        if lost.any() and won.any() and self._fetches:
            settles = self._line(lost | won, "settles", f"After {when}, the verdict can never change.")
            fate = self._line(np.where(lost | won, won, ANY), "wins", "The verdict that such a token settles on.")
            return draft.past(Reducer.LEFTMOST, settles, fate, self._final(final), inclusive=inclusive)

        alive: Node | None = None
        wins: Node | None = None
        if lost.any():
            allowed = self._line(~lost, "allowed", f"False where, with {when}, the word can never be accepted.")
            stays_false = inclusive and _never_falls(draft.apply(Op.NOT, allowed))
            alive = allowed if stays_false else draft.always(allowed, inclusive=inclusive)
        if won.any():
            wins = self._line(won, "wins", f"With {when}, the word is accepted whatever follows.")
        if alive and wins:
            draft.named(alive, "alive", "Every token so far was allowed.")
            wins = draft.apply(Op.AND, wins, alive)
        result = self._final(final)
        if alive and not set(_conjuncts(alive)).issubset(_consequences(draft, result)):
            result = draft.apply(Op.AND, result, alive)
        if wins and not (inclusive and _never_falls(wins)):
            wins = draft.past(Reducer.EXISTS, wins, inclusive=inclusive)
        return draft.apply(Op.OR, result, wins or False)

    def _final(self, target: Codes) -> Node:
        return self._line(target, "accepting", "The verdict, unless earlier tokens have settled it.")

    def _line(self, target: Codes, name: str, comment: str) -> Node:
        node = Expresser(self._draft, self._signals, self._paid).express(target.astype(np.int64)).node
        self._paid |= self._draft.burden(node)
        return self._draft.named(node, name, comment, optional=True)


def _conjuncts(node: Node) -> list[Node]:
    parts = walk([node], inputs=lambda part: part.args if _is_and(part) else ())
    return [part for part in parts if not _is_and(part)]


def _is_and(node: Node) -> TypeGuard[Apply]:
    return isinstance(node, Apply) and node.op is Op.AND


def _consequences(draft: Draft, node: Node) -> set[Node]:
    """Some of them: `count == 3` needs no `count <= 3` beside it."""
    parts = _conjuncts(node)
    equalities = (part for part in parts if isinstance(part, Apply) and part.op is Op.EQ)
    return {*parts, *(draft.apply(Op.LE, *part.args) for part in equalities)}


def _never_falls(node: Node, rising: bool = True) -> bool:
    """Whether its form shows that a sequence never falls along a word, or with `rising` off, never rises.

    Such a condition holds somewhere up to i exactly if it holds at i, which saves an attention.
    """
    match node:
        case Attend(reducer=Reducer.COUNT | Reducer.EXISTS):
            return rising
        case Apply(op=Op.AND | Op.OR | Op.ADD) | Apply(op=Op.GE | Op.GT, args=(_, Const())):
            return all(_never_falls(arg, rising) for arg in node.args)
        case Apply(op=Op.NOT) | Apply(op=Op.LE | Op.LT, args=(_, Const())):
            return _never_falls(node.args[0], not rising)
    return isinstance(node, Const) or (rising and isinstance(node, Position))
