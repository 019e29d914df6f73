"""A finite automaton as a file describes it, which may be nondeterministic, and the minimal automaton of that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from rasp.automata.dfa import Dfa, minimal
from rasp.automata.tables import Budget, Work, explore
from rasp.errors import RaspError
from rasp.words import Atom, show, show_some

# How people write the move that reads nothing. Each is a token after all if the alphabet has it.
EMPTY_MOVES = frozenset(
    ["", *"εϵɛ𝜀𝜖λΛ", "eps", "<eps>", "epsilon", "lambda", "@epsilon", "\\epsilon", "\\varepsilon", "\\lambda"]
)

PUSHDOWN, TRANSDUCER, TURING_MACHINE = "a pushdown automaton", "a transducer", "a Turing machine"


def not_finite(kind: str, sign: str, hint: str = "only finite automata that accept or reject can be read") -> RaspError:
    return RaspError(f"this is {kind}: {sign}", hint=hint)


@dataclass
class Diagram:
    """A move is a source, a token and a target. The token "" reads nothing."""

    alphabet: tuple[Atom, ...] | None
    starts: list[Hashable] = field(default_factory=list)
    accepting: set[Hashable] = field(default_factory=set)
    moves: list[tuple[Hashable, str, Hashable]] = field(default_factory=list)

    def determinised(self, budget: Budget) -> Dfa:
        """By the subset construction. With no alphabet, it is over the tokens that the moves read."""
        if not self.starts:
            raise RaspError(
                "the automaton has no start state",
                hint="in JFLAP, mark a state as initial; in DOT, draw an edge to it from a node with shape=point",
            )
        used = {token for _, token, _ in self.moves} - {""}
        alphabet = self.alphabet or tuple(sorted(used))
        if not alphabet:
            raise RaspError("the automaton reads no token, so it has no alphabet", hint="pass one")
        tokens = list(map(str, alphabet))
        if unknown := used - set(tokens):
            message = f"the automaton reads {show(min(unknown))}, which is not in the alphabet"
            raise RaspError(message, hint=f"it is {show_some(alphabet)}")
        targets = defaultdict(list)
        for source, token, target in self.moves:
            targets[source, token].append(target)
        work = Work(budget)

        def closure(states: Iterable[Hashable]) -> frozenset[Hashable]:
            pending = list(reached := set(states))
            for state in pending:
                pending += (new := set(targets.get((state, ""), ())) - reached)
                reached |= new
            work.spend(len(reached))
            return frozenset(reached)

        def successors(states: frozenset[Hashable]) -> Iterable[frozenset[Hashable]]:
            return (closure(to for state in states for to in targets.get((state, token), ())) for token in tokens)

        subsets, table = explore(closure(self.starts), successors, budget)
        return minimal(table, [not self.accepting.isdisjoint(states) for states in subsets], alphabet)
