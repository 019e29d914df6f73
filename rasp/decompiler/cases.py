"""Keeps what a model computes as tables over a few finite sequences, its *variables*.

A *case* is one value for each of some variables. The cases of a `Joint` include all that arise on any word, so whatever
holds in each of them holds everywhere. Automata say exactly which arise, where there are any. Otherwise the variables
are traced back to what they were computed from, as far as that stays small, and the rest are taken to be independent.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from rasp.automata.tables import Codes, Undecided, number_rows
from rasp.decompiler.forms import Threshold
from rasp.graph.nodes import Node
from rasp.words import Atom

BOOLEANS = (False, True)
MOST_CELLS = 1 << 22
_TRACED_CASES = 256

# The tuples of values that some sequences take together. It may give up with `Undecided`.
Reachable = Callable[[Sequence[Node]], Iterable[tuple[Atom, ...]]]

_serials = count()


class Variable:
    """A code is an index into `values`. One that is computed from others has the `table` of its code in their cases."""

    def __init__(
        self, node: Node, values: Sequence[Atom], table: Coding | None = None, threshold: Threshold | None = None
    ) -> None:
        self.node, self.values, self.table, self.threshold = node, values, table, threshold
        self.serial = next(_serials)

    @property
    def parents(self) -> Sequence[Variable]:
        return self.table.joint.variables if self.table else ()

    @property
    def alone(self) -> Joint:
        return Joint((self,), np.arange(len(self.values))[:, None])


@dataclass(frozen=True, eq=False)
class Joint:
    variables: Sequence[Variable]
    cases: Codes  # a row for each, and a column for each variable

    def codes(self, variable: Variable | None) -> Codes:
        return self.cases[:, self.variables.index(variable)] if variable else np.zeros(len(self.cases), int)

    def times(self, other: Joint) -> Joint:
        """Every case of the one with every case of the other, which changes faster."""
        size, variables = len(self.cases) * len(other.cases), (*self.variables, *other.variables)
        require_few(size * len(variables))
        parts = self.cases.repeat(len(other.cases), axis=0), np.tile(other.cases, (len(self.cases), 1))
        return Joint(variables, np.hstack(parts))


NO_VARIABLES = Joint((), np.zeros((1, 0), int))


@dataclass(frozen=True, eq=False)
class Coding:
    """A code for each case."""

    joint: Joint
    codes: Codes

    def reduced(self) -> Coding:
        """Over only the variables that it needs. The hardest to read go first, and then the oldest."""
        variables, cases = self.joint.variables, self.joint.cases
        kept = list(range(len(variables)))

        def welcome(at: int) -> tuple[bool, int]:
            return not variables[at].table or variables[at].values is BOOLEANS, variables[at].serial

        for place in sorted(kept, key=welcome):
            rest = [at for at in kept if at != place]
            groups = _groups(cases[:, rest])
            if np.array_equal(self.codes[_firsts(groups)][groups], self.codes):
                kept = rest
        firsts = _firsts(_groups(cases[:, kept]))
        return Coding(Joint([variables[at] for at in kept], cases[firsts][:, kept]), self.codes[firsts])

    @cached_property
    def by_case(self) -> dict[tuple[int, ...], int]:
        return dict(zip(map(tuple, self.joint.cases.tolist()), self.codes.tolist()))


@dataclass(frozen=True, eq=False)
class Table:
    """An entry for each value of a variable, or one entry and no variable."""

    variable: Variable | None
    entries: Sequence[Any]

    def in_cases(self, joint: Joint) -> list[Any]:
        return [self.entries[code] for code in joint.codes(self.variable).tolist()]

    def coding(self, code_of: Callable[[Any], int]) -> Coding:
        """Over the variable itself, or over its parents if it only numbers their cases."""
        variable, codes = self.variable, np.array(list(map(code_of, self.entries)), int)
        if variable and variable.table and variable.values is not BOOLEANS:
            return Coding(variable.table.joint, codes[variable.table.codes]).reduced()
        return Coding(variable.alone if variable else NO_VARIABLES, codes).reduced()


def numbered(entries: Iterable[Hashable]) -> tuple[list[Any], Codes]:
    """The distinct entries, and the place of each entry among them."""
    places: dict[Hashable, int] = {}
    codes = [places.setdefault(entry, len(places)) for entry in entries]
    return list(places), np.array(codes)


def require_few(cells: int) -> None:
    if cells > MOST_CELLS:
        raise Undecided(f"a step of the model takes a table of over {MOST_CELLS:,} cells")


def reached(variables: Sequence[Variable], reachable: Reachable) -> Joint:
    codes = [{value: code for code, value in enumerate(variable.values)} for variable in variables]
    rows = reachable([variable.node for variable in variables])
    return Joint(variables, np.array(sorted(list(map(dict.__getitem__, codes, row)) for row in rows)))


def traced(variables: Sequence[Variable]) -> Joint:
    """It also has the thresholds that the variables were traced back to, since those bound the counts."""
    free, computed = set(variables), []
    pending = set(free)
    while pending := {variable for variable in pending if variable.table}:
        latest = max(pending, key=lambda variable: variable.serial)
        pending.remove(latest)
        wider = free - {latest} | set(latest.parents)
        if _size(wider) <= max(_size(free), _TRACED_CASES):
            free = wider
            computed.append(latest)
            pending.update(latest.parents)
    joint = NO_VARIABLES
    for group in _independent(free):
        # Thresholds on one form hold up to some level, and fail above it.
        steps = Joint(group, np.tri(len(group) + 1, len(group), -1, int))
        joint = joint.times(steps if group[0].threshold else group[0].alone)
    for variable in reversed(computed):
        assert variable.table
        inputs = np.stack([joint.codes(parent) for parent in variable.parents], axis=1).tolist()
        codes = np.array([variable.table.by_case.get(tuple(case), -1) for case in inputs])
        joint = Joint([*joint.variables, variable], np.column_stack([joint.cases, codes])[codes >= 0])
    kept = [at for at, variable in enumerate(joint.variables) if variable in variables or variable.threshold]
    cases = joint.cases[:, kept]
    return Joint([joint.variables[at] for at in kept], cases[_firsts(_groups(cases))])


def _independent(variables: Iterable[Variable]) -> list[list[Variable]]:
    groups: dict[object, list[Variable]] = {}
    for variable in sorted(variables, key=lambda variable: variable.serial):
        groups.setdefault(variable.threshold.form if variable.threshold else variable, []).append(variable)
    return [sorted(group, key=lambda part: part.threshold.level if part.threshold else 0) for group in groups.values()]


def _size(variables: Iterable[Variable]) -> int:
    return math.prod(len(group) + len(group[0].values) - 1 for group in _independent(variables))


def _groups(cases: Codes) -> Codes:
    return number_rows(np.ascontiguousarray(cases)) if cases.size else np.zeros(len(cases), int)


def _firsts(groups: Codes) -> Codes:
    return np.unique(groups, return_index=True)[1]
