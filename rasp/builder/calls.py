"""Matching arguments to what is called."""

from __future__ import annotations

from rasp.builder.containers import as_word
from rasp.builder.positions import read
from rasp.builder.site import Site
from rasp.builder.values import Application, At, Builtin, Function, Selector, Sop, Value
from rasp.errors import RaspError, did_you_mean
from rasp.syntax.tree import Name


def bind_arguments(
    site: Site, function: Function, arguments: list[Value], keywords: list[tuple[Name, Value]]
) -> dict[str, Value]:
    parameters = function.parameters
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
        raise _wrong_count(site, function, arguments)
    return bound


def call_builtin(site: Site, function: Builtin, arguments: list[Value]) -> Value:
    too_many = len(arguments) > len(function.parameters) and function.parameters[-1] != "..."
    if too_many or len(arguments) < function.required:
        raise _wrong_count(site, function, arguments)
    return function.run(site, *arguments)


def call_sequence(site: Site, target: Sop | Selector, arguments: list[Value], in_definition: bool) -> Value:
    if in_definition or any(isinstance(argument, At) for argument in arguments):
        return read(site, target, arguments)
    if len(arguments) != 1:
        raise site.error("a sequence or a selector is run on one input", 'write s("hello")')
    return Application(target, as_word(site, arguments[0]))


def _wrong_count(site: Site, function: Function | Builtin, arguments: list[Value]) -> RaspError:
    signature = f"{function.name}({', '.join(function.parameters)})"
    positions = arguments and all(isinstance(value, At) and value.node is site.graph.position for value in arguments)
    hint = f"`{function.name}` is a function, not a sequence: read its result, as in {signature}(i)"
    given = f"{len(arguments)} argument{'' if len(arguments) == 1 else 's'}"
    return site.error(f"`{signature}` cannot be called with {given}", hint if positions else None)
