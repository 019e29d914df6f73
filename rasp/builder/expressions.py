"""Evaluates expressions. Each method is a task of `rasp.builder.frames`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import GeneratorType
from typing import Any

from rasp.builder import containers
from rasp.builder.applications import computed
from rasp.builder.attention import CONDITION_WORDS, attend
from rasp.builder.builtins import BY_NAME
from rasp.builder.frames import Frame, Task
from rasp.builder.names import look_up, require_bindable
from rasp.builder.operators import apply, truthy, varies
from rasp.builder.positions import are_variables, boolean, positioned, read
from rasp.builder.site import SyntaxSite, Undefined
from rasp.builder.values import (
    Application,
    At,
    Builtin,
    ComparisonSign,
    Function,
    Scope,
    Selector,
    Sop,
    Value,
    is_atom,
    noun,
)
from rasp.errors import RaspError, Span, did_you_mean
from rasp.graph.nodes import Kind, Op
from rasp.syntax import tree


class Expressions(ABC):
    def __init__(self) -> None:
        self._open_branches = 0  # of conditions on sequences; a fault such as 1 / 0 ends one and not the program
        self._rules: dict[type, Callable[[Frame, Any], Task | Value]] = {
            tree.Literal: lambda _, literal: literal.value,
            tree.Comparator: lambda _, sign: ComparisonSign(sign.op),
            tree.Name: look_up,
            tree.Bracketed: self._bracketed,
            tree.Unary: self._unary,
            tree.Binary: self._binary,
            tree.Connective: self._connective,
            tree.Chain: self._chain,
            tree.Conditional: self._conditional,
            tree.ListOf: self._list,
            tree.DictOf: self._dict,
            tree.Comprehension: self._comprehension,
            tree.Subscript: self._subscript,
            tree.Slice: self._slice,
            tree.Call: self._call,
            tree.Attention: self._attention,
        }

    @abstractmethod
    def block(self, frame: Frame, statements: Sequence[tree.Statement]) -> Task: ...

    def value(self, frame: Frame, expression: tree.Expression) -> Task | Value:
        result = self._rules[type(expression)](frame, expression)
        quotable = type(result) is GeneratorType and not frame.source.library
        return _quoted(frame, expression, result) if quotable else result

    def _bracketed(self, frame: Frame, node: tree.Bracketed) -> Task:
        return (yield self.value(frame, node.inner))

    def _boolean(self, frame: Frame, node: tree.Expression) -> Task:
        return boolean(frame.site(node), (yield self.value(frame, node)))

    def _positioned(self, frame: Frame, node: tree.Expression, as_boolean: bool = False) -> Task:
        site = frame.site(node)
        value = positioned(site, (yield self.value(frame, node)))
        return boolean(site, value) if as_boolean else value

    def _unary(self, frame: Frame, node: tree.Unary) -> Task:
        site = frame.site(node)
        if node.op == "not":
            operand = yield (self.value if node.classic else self._boolean)(frame, node.operand)
            return apply(site, Op.NOT, operand) if varies(operand) else not truthy(site, operand)
        operand = yield self.value(frame, node.operand)
        return apply(site, Op.NEG, operand) if node.op == "-" else apply(site, Op.ADD, 0, operand)

    def _binary(self, frame: Frame, node: tree.Binary) -> Task:
        left = yield self.value(frame, node.left)
        right = yield self.value(frame, node.right)
        return _combine(frame.site(node), node.op, left, right)

    def _connective(self, frame: Frame, node: tree.Connective) -> Task:
        site = frame.site(node)
        left = yield self._boolean(frame, node.left)
        if node.op == "->":
            left = apply(site, Op.NOT, left)
        if node.op != "<->" and left is (node.op != "and"):
            return left
        right = yield self._boolean(frame, node.right)
        return apply(site, {"and": Op.AND, "<->": Op.EQ}.get(node.op, Op.OR), left, right)

    def _chain(self, frame: Frame, node: tree.Chain) -> Task:
        site, result = frame.site(node), None
        left = yield self.value(frame, node.operands[0])
        for op, operand in zip(node.ops, node.operands[1:]):
            right = yield self.value(frame, operand)
            link = _combine(site, op, left, right)
            result, left = link if result is None else apply(site, Op.AND, result, link), right
        return result

    def _conditional(self, frame: Frame, node: tree.Conditional) -> Task:
        site = frame.site(node)
        condition = yield self.value(frame, node.condition)
        if not node.classic and (is_atom(condition) or isinstance(condition, Sop | At)):
            boolean(site.at(node.condition), condition)
        if not isinstance(condition, Sop | At):
            holds = truthy(site.at(node.condition), condition)
            return (yield self.value(frame, node.then if holds else node.otherwise))
        branches = []
        for branch in (node.then, node.otherwise):
            self._open_branches += 1
            try:
                branches.append((yield self.value(frame, branch)))
            except Undefined as fault:
                branches.append(Sop(fault.node) if isinstance(condition, Sop) else At(fault.node, ()))
            finally:
                self._open_branches -= 1
        if not node.classic and any(varies(branch) and branch.node.kind is Kind.BOOL for branch in branches):
            branches = [bool(branch) if type(branch) is int and branch in (0, 1) else branch for branch in branches]
        return apply(site, Op.IF, condition, *branches)

    def _list(self, frame: Frame, node: tree.ListOf) -> Task:
        frame.site(node).allocate(len(node.items))
        return (yield self._values(frame, node.items))

    def _values(self, frame: Frame, expressions: Sequence[tree.Expression | None]) -> Task:
        frame.workshop.budget.steps += len(expressions) // 4
        values = []
        for expression in expressions:
            values.append(None if expression is None else (yield self.value(frame, expression)))
        return values

    def _dict(self, frame: Frame, node: tree.DictOf) -> Task:
        frame.site(node).allocate(4 * len(node.entries))
        frame.workshop.budget.steps += len(node.entries) // 2
        entries = {}
        for key, value in node.entries:
            name = _dict_key(frame, key, (yield self.value(frame, key)))
            entries[name] = yield self.value(frame, value)
        return entries

    def _comprehension(self, frame: Frame, node: tree.Comprehension) -> Task:
        site, inner = frame.site(node), frame.within({})
        for name in node.names:
            require_bindable(frame, name)
        over = containers.items_of(site.at(node.over), (yield self.value(frame, node.over)))
        site.spend(len(over) * (1 + len(node.names) // 4))
        keys, values = [], []
        for item in over:
            for name, part in zip(node.names, containers.unpack(site, item, len(node.names))):
                inner.scope.names[name.name] = part
            if node.key is not None:
                keys.append(_dict_key(frame, node.key, (yield self.value(inner, node.key))))
            values.append((yield self.value(inner, node.value)))
        site.allocate(len(values))
        return values if node.key is None else dict(zip(keys, values))

    def _subscript(self, frame: Frame, node: tree.Subscript) -> Task:
        inner: tree.Expression = node.container
        keys = [node.key]
        while isinstance(inner, tree.Subscript) and len(keys) < containers.MOST_KEYS:
            keys.insert(0, inner.key)
            inner = inner.container
        container, *values = yield self._values(frame, [inner, *keys])
        return containers.index_in_turn(frame.site(node), container, values)

    def _slice(self, frame: Frame, node: tree.Slice) -> Task:
        container = yield self.value(frame, node.container)
        return containers.cut(frame.site(node), container, (yield self._values(frame, node.bounds)))

    def _call(self, frame: Frame, node: tree.Call) -> Task:
        site = frame.site(node)
        function = yield self.value(frame, node.function)
        arguments = yield self._values(frame, node.arguments)
        if isinstance(node.function, tree.Name) and not isinstance(function, Function | Builtin):
            function = _behind_variable(node.function.name, arguments) or function
        if isinstance(function, Function):
            keywords = yield self._values(frame, [value for _, value in node.keywords])
            named = list(zip((name for name, _ in node.keywords), keywords))
            scope = Scope(_bind_arguments(site, function, arguments, named), function.scope)
            inner = frame.enter(site, scope, function.source)
            if function.definition.body:
                yield self.block(inner, function.definition.body)
            return (yield self.value(inner, function.definition.result))
        if node.keywords:
            raise site.at(node.keywords[0][0]).error("only a function made by `def` takes named arguments")
        if isinstance(function, Builtin):
            return _call_builtin(site, function, arguments)
        if isinstance(function, Sop | Selector):
            return _call_sequence(site, function, arguments, frame.defining is not None)
        if is_atom(function) and len(arguments) == 1 and are_variables(site, arguments):
            return function  # a constant is that sequence which has it everywhere
        raise site.at(node.function).error(f"{noun(function)} cannot be called", _not_a_call(frame, node))

    def _attention(self, frame: Frame, node: tree.Attention) -> Task:
        site = frame.site(node)
        if frame.defining and node.binder == frame.defining.position.name:
            raise site.error(
                f"`{node.binder}` is both this definition's position and the one attended to",
                f"name the attended position, as in {node.word} k [k <= {node.binder}]",
            )
        binder = frame.workshop.variable(node.binder)
        inner = frame.within({node.binder: At(site.graph.position, (binder,))})
        conditions = []
        for part in (node.mask, node.condition):
            if part is not None:
                conditions.append((yield self._positioned(inner, part, as_boolean=True)))
        score = None if node.score is None else (yield self._score(inner, node.score))
        value = yield self._positioned(inner, node.value, node.word in CONDITION_WORDS)
        default = None if node.default is None else (yield self._positioned(frame, node.default))
        if frame.defining and _forgets_binder(node, frame.defining.position.name):
            message = f"this value is the same at every `{node.binder}`, since it reads only the position that attends"
            hint = f"to read the positions attended to, write `{node.binder}` in its brackets"
            frame.workshop.warn(frame.site(node.value).error(message, hint))
        return attend(site, node.word, binder, conditions, score, value, default)

    def _score(self, frame: Frame, node: tree.Expression) -> Task:
        score = yield self._positioned(frame, node)
        if isinstance(score, str) or (isinstance(score, At) and score.node.kind is Kind.STR):
            raise frame.site(node).error(
                "`by` takes a number, not a string", "`tokens_int` holds the tokens as integers"
            )
        return score


def _quoted(frame: Frame, expression: tree.Expression, task: Task) -> Task:
    """Runs the task, and notes which node the expression came to."""
    value, known = (yield from task), frame.workshop.expressions
    if isinstance(value, Sop | At) and value.node not in known:
        known[value.node] = Span(frame.source, expression.start, expression.end)
    return value


def _combine(site: SyntaxSite, op: str, left: Value, right: Value) -> Value:
    left, right = computed(site, left), computed(site, right)
    if op == "in":
        return containers.contains(site, left, right)
    if op == "not in":
        return apply(site, Op.NOT, containers.contains(site, left, right))
    if op not in ("and", "or"):
        return containers.binary(site, Op(op), left, right)
    if varies(left) or varies(right):
        return apply(site, Op(op), left, right, strict=True)
    return right if truthy(site, left) == (op == "and") else left


def _dict_key(frame: Frame, node: tree.Expression, key: Value) -> Value:
    if not is_atom(key):
        raise frame.site(node).error(f"the key of a dict is a number or a string, not {noun(key)}")
    return key


def _forgets_binder(node: tree.Attention, position: str) -> bool:
    """As in `count [j <= i] Q_a(i)`. With a condition, a score or a mask that reads a sequence, it may be meant."""
    value = node.value
    return (
        isinstance(value, tree.Call)
        and node.condition is None
        and node.score is None
        and isinstance(value.function, tree.Name)
        and [isinstance(part, tree.Name) and part.name for part in value.arguments] == [position]
        and not value.keywords
        and not any(isinstance(part, tree.Call) for part in tree.parts(node.mask))
    )


def _not_a_call(frame: Frame, node: tree.Call) -> str:
    if frame.source.library:
        return "this function takes whole sequences, and its result is read at a position: f(a, b)(i)"
    if "\n" in frame.source.text[node.function.end : node.end].partition("(")[0]:
        return "a line that starts with `(` goes on with the line before: end that one with `;`"
    return "to multiply, write `*`; to index, write [ ]"


def _behind_variable(name: str, arguments: list[Value]) -> Value:
    """Classic programs name variables `select` and `aggregate`, and go on calling the built-ins."""
    if name not in ("select", "aggregate") or not any(
        isinstance(value, ComparisonSign | Selector) for value in arguments
    ):
        return None
    return BY_NAME[name]


def _bind_arguments(
    site: SyntaxSite, function: Function, arguments: list[Value], keywords: list[tuple[tree.Name, Value]]
) -> dict[str, Value]:
    parameters = function.parameters
    site.spend(1 + len(parameters) // 8)
    bound = dict(zip(parameters, arguments))
    for name, value in keywords:
        if name.name not in parameters:
            raise site.at(name).error(
                f"`{function.name}` has no parameter `{name.name}`", did_you_mean(name.name, parameters)
            )
        if name.name in bound:
            raise site.at(name).error(f"`{name.name}` is given twice")
        bound[name.name] = value
    bound = function.defaults | bound
    if len(arguments) > len(parameters) or len(bound) < len(set(parameters)):
        raise _wrong_count(site, function, arguments, next((name for name in parameters if name not in bound), None))
    return bound


def _call_builtin(site: SyntaxSite, function: Builtin, arguments: list[Value]) -> Value:
    too_many = len(arguments) > len(function.parameters) and function.parameters[-1] != "..."
    if too_many or len(arguments) < function.required:
        raise _wrong_count(site, function, arguments, None if too_many else function.parameters[len(arguments)])
    return function.run(site, *(computed(site, argument) for argument in arguments))


def _call_sequence(site: SyntaxSite, target: Sop | Selector, arguments: list[Value], in_definition: bool) -> Value:
    if in_definition or any(isinstance(argument, At) for argument in arguments):
        return read(site, target, arguments)
    if len(arguments) != 1:
        raise site.error("a sequence or a selector is run on one input", 'write s("hello")')
    return Application(target, containers.as_word(site, arguments[0]))


def _wrong_count(
    site: SyntaxSite, function: Function | Builtin, arguments: list[Value], missing: str | None
) -> RaspError:
    signature = f"{function.name}({', '.join(function.parameters)})"
    if arguments and are_variables(site, arguments):
        hint = f"`{function.name}` is a function, not a sequence: read its result, as in {signature}(i)"
    else:
        hint = f"give `{missing}` a value" if missing else "leave out those that it has no parameter for"
    given = f"{len(arguments)} argument{'' if len(arguments) == 1 else 's'}"
    return site.error(f"`{signature}` cannot be called with {given}", hint)
