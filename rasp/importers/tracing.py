"""Guesses a Python function's formula by calling it on symbols.

A symbol records the arithmetic that is done to it. Where the function tests one, it is run again with the other answer,
and the two results are joined by an `if`. This is only a guess, since Python can see what no symbol records, such as
`type(x)`. The caller holds it against the function's real results.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Const, Kind, Node, Op
from rasp.importers.sequences import as_atom
from rasp.words import Atom

_MAX_STEPS = 400  # operators and tests, over all runs


class _Untraceable(BaseException):
    """No `except Exception` in the user's function may catch it."""


class _Undecided(BaseException):
    """The function tests a condition that has no answer in this run."""


def traced(
    graph: Graph, function: Callable[..., Any], arguments: Sequence[Node], atom_of: Callable[[Any], Atom | None]
) -> Node | None:
    """`atom_of` gives the atom for a constant that the function returns."""
    tracer = _Tracer(graph)

    def explore(answers: dict[Node, bool]) -> Node:
        tracer.answers, tracer.stopped = answers, False
        try:
            result = function(*(_Symbol(tracer, argument) for argument in arguments))
        except _Undecided as undecided:
            (test,) = undecided.args
            return _choice(graph, test, explore(answers | {test: True}), explore(answers | {test: False}))
        if tracer.stopped:
            raise _Untraceable  # A bare `except` caught the stop, so the result is that handler's.
        return tracer.node(result if type(result) is _Symbol else atom_of(result))

    try:
        return explore({})
    except (_Untraceable, Exception):
        return None


def _choice(graph: Graph, test: Node, then: Node, otherwise: Node) -> Node:
    """`then if test else otherwise`, as a connective where it is one."""
    then = graph.true if then is test else then
    otherwise = graph.false if otherwise is test else otherwise
    if Kind.STR in then.kind ^ otherwise.kind:
        raise _Untraceable  # No sequence mixes strings and numbers.
    if then is otherwise:
        return then
    if then is graph.const(1) and otherwise is graph.const(0):
        return graph.apply(Op.INDICATOR, test)
    if then.kind is Kind.BOOL and otherwise.kind is Kind.BOOL:
        unless = graph.apply(Op.NOT, test)
        if isinstance(then, Const):
            return graph.apply(Op.OR, test, otherwise) if then.value else graph.apply(Op.AND, unless, otherwise)
        if isinstance(otherwise, Const):
            return graph.apply(Op.OR, unless, then) if otherwise.value else graph.apply(Op.AND, test, then)
    return graph.apply(Op.IF, test, then, otherwise)


class _Tracer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.answers: dict[Node, bool] = {}
        self.stopped = False
        self._steps = 0

    def stop(self, reason: BaseException) -> NoReturn:
        self.stopped = True
        raise reason

    def node(self, value: Any) -> Node:
        if type(value) is _Symbol:
            return value.node
        if (atom := as_atom(value)) is None:
            self.stop(_Untraceable())
        return self.graph.const(atom)

    def apply(self, op: Op, *values: Any) -> _Symbol:
        """A linear combination such as `1 * x + -2 * y` comes out as `x - 2 * y`, which rounds alike."""
        self._step()
        graph, args = self.graph, [self.node(value) for value in values]
        if op is Op.MUL and args[0] is graph.const(1):
            return _Symbol(self, args[1])
        match op, args[-1]:
            case Op.ADD, Apply(op=Op.MUL, args=(Const(value=int(factor) | float(factor)), term)) if factor < 0:
                return self.apply(Op.SUB, values[0], self.apply(Op.MUL, -factor, _Symbol(self, term)))
        if op in (Op.AND, Op.OR) and any(arg.kind is not Kind.BOOL for arg in args):
            self.stop(_Untraceable())  # On integers, `&` and `|` work bit by bit.
        return _Symbol(self, graph.apply(op, *args))

    def decide(self, node: Node) -> bool:
        self._step()
        test = self.graph.truth(node)
        if test not in self.answers:
            self.stop(_Undecided(test))
        return self.answers[test]

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            self.stop(_Untraceable())


def _operator(op: Op, mirrored: bool = False) -> Any:
    return lambda self, *others: self.tracer.apply(op, *((*others, self) if mirrored else (self, *others)))


def _untraceable(symbol: _Symbol, *_: object) -> NoReturn:
    symbol.tracer.stop(_Untraceable())


class _Symbol:
    __array_ufunc__ = None  # so that a numpy scalar leaves `scalar * symbol` to the symbol

    def __init__(self, tracer: _Tracer, node: Node) -> None:
        self.tracer, self.node = tracer, node

    __add__, __radd__ = _operator(Op.ADD), _operator(Op.ADD, True)
    __sub__, __rsub__ = _operator(Op.SUB), _operator(Op.SUB, True)
    __mul__, __rmul__ = _operator(Op.MUL), _operator(Op.MUL, True)
    __truediv__, __rtruediv__ = _operator(Op.DIV), _operator(Op.DIV, True)
    __floordiv__, __rfloordiv__ = _operator(Op.FLOORDIV), _operator(Op.FLOORDIV, True)
    __mod__, __rmod__ = _operator(Op.MOD), _operator(Op.MOD, True)
    __pow__, __rpow__ = _operator(Op.POW), _operator(Op.POW, True)
    __eq__, __ne__ = _operator(Op.EQ), _operator(Op.NE)
    __lt__, __le__ = _operator(Op.LT), _operator(Op.LE)
    __gt__, __ge__ = _operator(Op.GT), _operator(Op.GE)
    __and__, __or__, __neg__ = _operator(Op.AND), _operator(Op.OR), _operator(Op.NEG)
    __hash__ = __repr__ = __getattr__ = _untraceable
    __class__: Any = property(_untraceable)  # `isinstance` asks for it

    def __abs__(self) -> _Symbol:
        return self.tracer.apply(Op.MAX, self, -self)

    def __round__(self, digits: int | None = None) -> _Symbol:
        return self.tracer.apply(Op.ROUND, self) if digits is None else _untraceable(self)

    def __bool__(self) -> bool:
        return self.tracer.decide(self.node)

    def __index__(self) -> int:
        """Serves `int`, `float` and a list's index, of a Boolean."""
        return int(bool(self)) if self.node.kind is Kind.BOOL else _untraceable(self)
