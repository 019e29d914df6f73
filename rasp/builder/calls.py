"""Matching arguments to what is called."""

from __future__ import annotations

from rasp.builder.applications import computed
from rasp.builder.containers import as_word
from rasp.builder.positions import are_variables, read
from rasp.builder.site import SyntaxSite
from rasp.builder.values import Application, At, Builtin, Function, Selector, Sop, Value
from rasp.errors import RaspError, did_you_mean
from rasp.syntax.tree import Name


def bind_arguments(
    site: SyntaxSite, function: Function, arguments: list[Value], keywords: list[tuple[Name, Value]]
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


def call_builtin(site: SyntaxSite, function: Builtin, arguments: list[Value]) -> Value:
    too_many = len(arguments) > len(function.parameters) and function.parameters[-1] != "..."
    if too_many or len(arguments) < function.required:
        raise _wrong_count(site, function, arguments, None if too_many else function.parameters[len(arguments)])
    return function.run(site, *(computed(site, argument) for argument in arguments))


def call_sequence(site: SyntaxSite, target: Sop | Selector, arguments: list[Value], in_definition: bool) -> Value:
    if in_definition or any(isinstance(argument, At) for argument in arguments):
        return read(site, target, arguments)
    if len(arguments) != 1:
        raise site.error("a sequence or a selector is run on one input", 'write s("hello")')
    return Application(target, as_word(site, arguments[0]))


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
