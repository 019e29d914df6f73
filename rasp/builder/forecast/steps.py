"""A number of steps that a statement is sure to take, found without running it.

Using up the whole budget takes many seconds, but most runaways are plain from their text: three loops of a thousand
turns, or `f(n - 1) + f(n - 2)` from 100. The forecast goes through a loop's body once for all its turns, and through a
function once for each set of arguments. It follows small integers, short strings and the lengths of lists, and of other
values knows at most that they are sequences. Whatever it cannot tell counts as no steps, so it never refuses a program
that would have been built.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from rasp.builder.limits import ATTENTION_STEPS, MAX_ITEMS, MAX_STEPS, OPERATOR_STEPS
from rasp.builder.values import At, Builtin, Function, Scope, Selector, Sop, Value, is_atom
from rasp.graph.nodes import Op, identity
from rasp.graph.operators import COMPARISONS, Fault, evaluate
from rasp.syntax import tree

_EFFORT = 30_000  # parts of the text that one forecast visits
_TRIAL_TURNS = 6  # if so many turns at a loop's ends show nothing more, the others are not tried
_SMALL = 1 << 64
_SHORT = 1000  # characters
_FOLLOWED_FORMS = (
    *(tree.Bracketed, tree.Binary, tree.Unary, tree.Connective, tree.Chain, tree.Conditional),
    *(tree.ListOf, tree.Comprehension, tree.Subscript, tree.Slice, tree.Call, tree.Attention),
)
_FOLLOWED_OPS = frozenset({*COMPARISONS, Op.ADD, Op.SUB, Op.MUL, Op.FLOORDIV, Op.MOD, Op.POW})


class _Vague(Enum):
    ANYTHING = auto()
    SEQUENCE = auto()  # or a selector, or a value at a position


_ANYTHING, _SEQUENCE = _Vague.ANYTHING, _Vague.SEQUENCE
_Foreseen = tuple[Value, int]  # a value, and the steps to it
T = TypeVar("T")
_Task = Generator[Any, Any, T]  # it yields the tasks whose results it needs, since a recursion may go deep


class _Unforeseeable(Exception):
    """A `load` may bind any name, and deeply nested loops may take too long to settle."""


def forecast(statement: tree.Statement, scope: Scope) -> Callable[[], int]:
    """Call it just before a statement at the top level of a file. What it gives may be asked while that runs."""
    names = dict(scope.names) if isinstance(statement, tree.For) else scope.names  # a loop binds as it goes

    def least_steps() -> int:
        steps = 0
        with suppress(_Unforeseeable):
            # Single turns of inner loops can use up the effort, so they are tried only after a forecast without them.
            for inner_turns in (False, True):
                if steps <= MAX_STEPS:
                    start = Scope(dict(names), scope.parent)
                    task = _Forecast(scope, start, inner_turns).block([statement], start, sampling=True)
                    steps = max(steps, _finished(task))
            if steps <= MAX_STEPS and isinstance(statement, tree.For):
                start = Scope(dict(names), scope.parent)
                steps = max(steps, _finished(_Forecast(scope, start).first_turns(statement, start)))
        return steps

    return least_steps


def _finished(task: _Task[int]) -> int:
    stack: list[_Task[Any]] = [task]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
    return int(result)


class _Forecast:
    def __init__(self, real: Scope, top: Scope, inner_turns: bool = False) -> None:
        self._real, self._top, self._inner_turns = real, top, inner_turns
        self._effort = _EFFORT
        self._calls: dict[object, tuple[_Foreseen, object]] = {}  # each with its arguments, to keep their ids alive
        self._running: Counter[Function] = Counter()
        self._steering = cache(lambda function: _steering_names(function.definition))

    def block(self, statements: Iterable[tree.Statement], scope: Scope, sampling: bool = False) -> _Task[int]:
        steps = 0
        for statement in statements:
            self._effort -= 1
            match statement:
                case tree.Assign(names=names):
                    value, own = yield self._value(statement.value, scope)
                    self._bind(scope, names, value)
                    steps += 1 + own + len(names)
                case tree.Define():
                    _, own = yield self._value(statement.value, Scope({statement.position.name: _SEQUENCE}, scope))
                    steps += 2 + own
                    self._bind(scope, [statement.name], _SEQUENCE)
                case tree.Show():
                    # A bare line such as `Q_a(i)` only declares a symbol.
                    function = statement.value.function if isinstance(statement.value, tree.Call) else None
                    declares = isinstance(function, tree.Name) and not scope.holder(function.name)
                    steps += 1 if declares else 1 + (yield self._value(statement.value, scope))[1]
                case tree.Def():
                    self._bind(scope, [statement.name], _ANYTHING)
                case tree.For():
                    steps += yield self._loop(statement, scope, sampling)
                case tree.Load() | tree.Command(words=("exit",)):
                    raise _Unforeseeable
        return steps

    def first_turns(self, loop: tree.For, scope: Scope) -> _Task[int]:
        """One after another, for a loop whose turns make the later ones longer, as `n = 2 * n` does."""
        items, steps = yield from self._value(loop.over, scope)
        for item in items if isinstance(items, list | range) else ():
            if self._effort < 0 or steps > MAX_STEPS:
                break
            self._effort -= 1
            self._bind(scope, loop.names, item)
            steps += yield self.block(loop.body, scope)
        return steps

    def _bind(self, scope: Scope, names: Sequence[tree.Name], value: Value) -> None:
        for name in names:
            self._set(scope, name.name, value if len(names) == 1 else _ANYTHING)

    def _set(self, scope: Scope, name: str, value: Value) -> None:
        scope.names[name] = value
        if scope is self._top:  # functions read the top level
            self._calls.clear()

    def _loop(self, loop: tree.For, scope: Scope, sampling: bool) -> _Task[int]:
        """What the body changes is made vaguer until it holds at every turn. `sampling` also tries single turns."""
        items, steps = yield from self._value(loop.over, scope)
        each, changed = 0, True
        while changed:
            if self._effort < -_EFFORT:
                raise _Unforeseeable
            before, changed = dict(scope.names), False
            self._bind(scope, loop.names, _ANYTHING)
            each = yield from self.block(loop.body, scope)
            for name, value in scope.names.items():
                if name not in before or value is not before[name]:
                    earlier = before[name] if name in before else _look_up(scope.parent, name)
                    self._set(scope, name, either := _either(earlier, value))
                    changed |= either is not earlier
        turns = len(items) if isinstance(items, list | dict | range) else 0
        steps += 1 + turns * (len(loop.names) + 1 + each)
        settled = dict(scope.names)

        def turn() -> _Task[int]:
            taken = yield from self.block(loop.body, scope)
            scope.names = dict(settled)
            if scope is self._top:
                self._calls.clear()
            return taken

        steps += yield from self._beyond(each, turn, loop.names, items, scope, sampling)
        return steps

    def _beyond(
        self,
        each: int,
        turn: Callable[[], _Task[int]],
        names: Sequence[tree.Name],
        items: Value,
        scope: Scope,
        sampling: bool,
    ) -> _Task[int]:
        """The steps that single turns take beyond `each`.

        In `for a in range(n) { for b in range(a) ... }` the turns differ, and the dearest are at one end. Inside a
        function only a range will do, since calls with lists of one length share a forecast.
        """
        steps = 0
        if (sampling and isinstance(items, list | range)) or (self._inner_turns and isinstance(items, range)):
            for number in range(len(items)):
                self._effort -= 1
                if self._effort < 0 or steps > MAX_STEPS or (number == _TRIAL_TURNS and not steps):
                    break
                self._bind(scope, names, items[number // 2 if number % 2 else -1 - number // 2])
                steps += max(0, (yield turn()) - each)
        return steps

    def _value(self, node: tree.Expression, scope: Scope) -> _Task[_Foreseen]:
        if isinstance(node, tree.Literal):
            return node.value, 0
        if isinstance(node, tree.Name):
            return _look_up(scope, node.name), 0
        self._effort -= 1
        if self._effort < 0 or not isinstance(node, _FOLLOWED_FORMS):
            return _ANYTHING, 0
        value, steps = yield self._compound(node, scope)
        return value, 1 + steps

    def _values(self, nodes: Iterable[tree.Expression | None], scope: Scope) -> _Task[tuple[list[Value], int]]:
        found = []
        for node in filter(None, nodes):
            found.append((yield self._value(node, scope)))
        return [value for value, _ in found], sum(steps for _, steps in found)

    def _compound(self, node: tree.Expression, scope: Scope) -> _Task[_Foreseen]:
        match node:
            case tree.Bracketed():
                value, steps = yield self._value(node.inner, scope)
                return value, steps
            case tree.Binary(op=op):
                (left, right), steps = yield self._values((node.left, node.right), scope)
                if _is_short(left) and _is_short(right) and (op == "+" or op in COMPARISONS):
                    return evaluate(Op(op), (left, right)), steps
                if (length := _joined_length(op, left, right)) is not None:
                    self._effort -= length // 1000
                    return [_ANYTHING] * length, steps
                if op in ("in", "not in") and isinstance(node.right, tree.ListOf):
                    listed = isinstance(right, list) and all(map(_is_small, [left, *right]))
                    return (left in right) == (op == "in") if listed else _ANYTHING, steps
                if not (_varies(left) or _varies(right)) or op in ("in", "not in"):
                    return _constant(op, left, right), steps
                return _SEQUENCE, steps + (0 if op in ("==", "!=") else OPERATOR_STEPS)
            case tree.Unary():
                operand, steps = yield self._value(node.operand, scope)
                if _varies(operand):
                    return _SEQUENCE, steps + OPERATOR_STEPS
                return _constant("==" if node.op == "not" else node.op, 0, operand), steps
            case tree.Connective():
                left, steps = yield self._value(node.left, scope)
                if _varies(left):  # a constant may decide it alone
                    return _SEQUENCE, steps + 2 + (yield self._value(node.right, scope))[1] + OPERATOR_STEPS
                if not _is_small(left) or node.op not in ("and", "or"):
                    return _ANYTHING, steps
                if bool(left) == (node.op == "or"):
                    return bool(left), steps
                right, more = yield self._value(node.right, scope)
                return bool(right) if _is_small(right) else _ANYTHING, steps + more
            case tree.Chain():
                operands, steps = yield self._values(node.operands, scope)
                return _SEQUENCE if any(map(_varies, operands)) else _ANYTHING, steps
            case tree.Conditional():
                return (yield from self._conditional(node, scope))
            case tree.ListOf():
                items, steps = yield self._values(node.items, scope)
                return items, 1 + steps
            case tree.Comprehension():
                over, steps = yield self._value(node.over, scope)
                if not isinstance(over, list | dict | range):
                    return _ANYTHING, steps
                inner = Scope(dict.fromkeys((name.name for name in node.names), _ANYTHING), scope)
                self._effort -= len(over) // 1000

                def turn() -> _Task[int]:
                    return (yield from self._values((node.key, node.value), inner))[1]

                each = yield turn()
                steps += len(over) * (1 + each) + (yield self._beyond(each, turn, node.names, over, inner, False))
                return _ANYTHING if node.key else [_ANYTHING] * len(over), steps
            case tree.Subscript():
                (container, key), steps = yield self._values((node.container, node.key), scope)
                # `table[row][column]` is looked up in one go.
                steps += -1 if isinstance(node.container, tree.Subscript) and steps else 1
                if _is_short(container) and _is_small(key) and -len(container) <= key < len(container):
                    return container[key], steps
                return _SEQUENCE if _varies(container) else _ANYTHING, steps
            case tree.Slice():
                (items, *given), steps = yield self._values((node.container, *node.bounds), scope)
                if not isinstance(items, list | range | str) or not all(map(_is_small, given)) or given[-1:] == [0]:
                    return _ANYTHING, steps
                self._effort -= len(items) // 1000
                return items[slice(*(None if bound is None else given.pop(0) for bound in node.bounds))], steps
            case tree.Call():
                return (yield from self._call(node, scope))
            case tree.Attention():
                inner = Scope({node.binder: _SEQUENCE}, scope)
                steps = (yield self._values((node.mask, node.condition, node.score, node.value), inner))[1]
                return _SEQUENCE, 1 + steps + ATTENTION_STEPS
        return _ANYTHING, 0

    def _conditional(self, node: tree.Conditional, scope: Scope) -> _Task[_Foreseen]:
        condition, steps = yield self._value(node.condition, scope)
        if _varies(condition):
            # Both branches are built, but a fault such as 1 / 0 may cut either short.
            return _SEQUENCE, steps + OPERATOR_STEPS
        if not is_atom(condition):
            branches, _ = yield self._values((node.then, node.otherwise), scope)
            return _SEQUENCE if all(map(_varies, branches)) else _ANYTHING, steps
        value, taken = yield self._value(node.then if condition else node.otherwise, scope)
        return value, steps + taken

    def _call(self, node: tree.Call, scope: Scope) -> _Task[_Foreseen]:
        parts = (node.function, *node.arguments, *(value for _, value in node.keywords))
        (function, *arguments), steps = yield self._values(parts, scope)
        value, own = _ANYTHING, 0
        if isinstance(function, Function):
            names = chain(function.parameters[: len(node.arguments)], (name.name for name, _ in node.keywords))
            value, own = yield self._function(function, function.defaults | dict(zip(names, arguments)))
        elif isinstance(function, Builtin):
            value, own = _built_in(function.name, arguments)
        elif _varies(function) and any(map(_varies, arguments)):
            value = _SEQUENCE
        return value, 1 + steps + own

    def _function(self, function: Function, arguments: dict[str, Value]) -> _Task[_Foreseen]:
        definition = function.definition
        outer = self._top if function.scope is self._real else function.scope
        if outer is not self._top and self._real in _outwards(outer):
            return _ANYTHING, 0  # it would read the top level as it is now, and not as it will be
        if self._running[function]:
            # In `f(n - 1, word + "a") + f(n - 1, word + "b")` the two calls are the same but for what steers nothing.
            steering, measured = self._steering(function)
            arguments = {
                name: value if name in steering else _blurred(value, name in measured)
                for name, value in arguments.items()
            }
        key = function, *((name, _likeness(value)) for name, value in arguments.items())
        if key not in self._calls:
            self._calls[key] = (_ANYTHING, 0), arguments  # for a recursion that comes back to the same call
            self._running[function] += 1
            inner = Scope(dict(arguments), outer)
            steps = 2 + (yield self.block(definition.body, inner))
            value, last = yield self._value(definition.result, inner)
            self._running[function] -= 1
            if isinstance(value, list | range):  # its items may be an argument's, which the key does not show
                self._effort -= len(value) // 1000
                value = [_ANYTHING] * len(value)
            self._calls[key] = (value, steps + last), arguments
        return self._calls[key][0]


def _outwards(scope: Scope | None) -> Iterable[Scope]:
    while scope is not None:
        yield scope
        scope = scope.parent


def _look_up(scope: Scope | None, name: str) -> Value:
    holder = scope and scope.holder(name)
    return holder.names[name] if holder else _ANYTHING


def _steering_names(definition: tree.Def) -> tuple[set[str], set[str]]:
    """Those that stand in a condition, or in what a loop goes through: as they are, and as the argument of `len`."""
    parts = list(tree.parts(definition))
    steering = [part.condition for part in parts if isinstance(part, tree.Conditional)]
    steering += [part.over for part in parts if isinstance(part, tree.For | tree.Comprehension)]
    named, measured = Counter[str](), Counter[str]()
    for part in chain.from_iterable(map(tree.parts, steering)):
        match part:
            case tree.Name(name=name):
                named[name] += 1
            case tree.Call(function=tree.Name(name="len"), arguments=(tree.Name(name=name),)):
                measured[name] += 1
    return set(named - measured), set(measured)


def _varies(value: Value) -> bool:
    return value is _SEQUENCE or isinstance(value, Sop | At | Selector)


def _blurred(value: Value, keeps_length: bool) -> Value:
    """A string of which only the length is known stands as a list."""
    if keeps_length and (_is_short(value) or isinstance(value, list | dict | range)):
        return [_ANYTHING] * len(value) if isinstance(value, str) else value
    return _SEQUENCE if _varies(value) else _ANYTHING


def _likeness(value: Value) -> object:
    """Equal for values that a function's forecast does not tell apart. It never looks at the items of a list."""
    if isinstance(value, list):
        return list, len(value)
    return value if isinstance(value, range) else identity(value) if is_atom(value) else id(value)


def _either(left: Value, right: Value) -> Value:
    if left is right or (is_atom(left) and is_atom(right) and identity(left) == identity(right)):
        return left
    return _SEQUENCE if _varies(left) and _varies(right) else _ANYTHING


def _is_small(value: Value) -> bool:
    return isinstance(value, int) and abs(value) < _SMALL


def _is_short(value: Value) -> bool:
    return isinstance(value, str) and len(value) <= _SHORT


def _constant(op: str, left: Value, right: Value) -> Value:
    if op in ("and", "or") and _is_small(left) and _is_small(right):
        return right if bool(left) == (op == "and") else left
    if op in _FOLLOWED_OPS and _is_small(left) and _is_small(right):
        with suppress(Fault):
            return evaluate(Op(op), (left, right))
    return _ANYTHING


def _joined_length(op: str, left: Value, right: Value) -> int | None:
    """Of `xs + ys` or `xs * n`, where that is a list or a string within the limit."""
    if not isinstance(left, list | range | str):
        return None
    if op == "+" and isinstance(right, list | range | str):
        length = len(left) + len(right)
    elif op == "*" and _is_small(right):
        length = len(left) * max(right, 0)
    else:
        return None
    return length if length <= MAX_ITEMS else None


def _built_in(name: str, arguments: list[Value]) -> _Foreseen:
    if name in ("select", "aggregate"):
        return _SEQUENCE, OPERATOR_STEPS if name == "select" else ATTENTION_STEPS
    if name in ("round", "indicator", "min", "max") and any(map(_varies, arguments)):
        return _SEQUENCE, OPERATOR_STEPS
    if name in ("min", "max") and len(arguments) > 1 and all(type(number) is int for number in arguments):
        return (min if name == "min" else max)(arguments), 0
    if name == "range" and all(map(_is_small, arguments)):
        with suppress(TypeError, ValueError, OverflowError):
            if len(numbers := range(*arguments)) <= MAX_STEPS:
                return numbers, 0
    if name == "zip" and arguments and all(isinstance(items, list | range) for items in arguments):
        return [_ANYTHING] * len(arguments[0]), 0
    if name == "len" and arguments and isinstance(arguments[0], list | dict | range | str):
        return len(arguments[0]), 0
    return _ANYTHING, 0
