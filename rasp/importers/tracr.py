"""Turns Tracr's expression objects into a program.

The objects are known by the names of their classes and read by their attributes, so Tracr is never imported. Each is
translated after its children, each sequence gets a definition under its own name, and the graph is printed.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Set
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from rasp.alphabets import read_alphabet
from rasp.builder.builtins import NEVER_BOUND
from rasp.errors import Origin, RaspError, Source, Span, within_memory
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Const, Op, walk
from rasp.graph.printer import Notes, print_program
from rasp.graph.spelling import Spelling
from rasp.graph.values import in_order
from rasp.importers import selectors
from rasp.importers.aggregates import aggregate
from rasp.importers.functions import constant, position_wise
from rasp.importers.selectors import Selection
from rasp.importers.sequences import MAX_CASES, Setting, Translated, as_atom, encoded
from rasp.program import Program, parse
from rasp.syntax import scan
from rasp.words import Atom, show_some

_SOURCE = Source("<tracr>", "")
_ORIGIN = Origin(Span(_SOURCE, 0, 0))
_TOKENS_OF_TYPE = {str: Op.STR, int: Op.INT, float: Op.FLOAT, bool: Op.TRUTH}
_NAMES_IN_USE = NEVER_BOUND | {"tokens", "i", "j", "min", "max", "by"}
# For each class: the attributes that hold its children, and the one that holds whatever else it needs.
_CLASSES: dict[str, tuple[tuple[str, ...], str | None]] = {
    "TokensType": ((), None),
    "IndicesType": ((), None),
    "LengthType": ((), None),
    "Full": ((), "fill"),
    "ConstantSOp": ((), "value"),
    "Map": (("inner",), "f"),
    "SequenceMap": (("fst", "snd"), "f"),
    "SelectorWidth": (("selector",), None),
    "Aggregate": (("selector", "sop"), "default"),
    "Select": (("keys", "queries"), "predicate"),
    "ConstantSelector": ((), "value"),
    "SelectorAnd": (("fst", "snd"), None),
    "SelectorOr": (("fst", "snd"), None),
    "SelectorNot": (("inner",), None),
}
_SELECTORS = {"Select", "ConstantSelector", "SelectorAnd", "SelectorOr", "SelectorNot"}
_DEFAULT_NAMES = {"tokens", "indices", "full", "map", "sequence_map", "linear_sequence_map", "aggregate"}
_DEFAULT_NAMES |= {"constant_sop", "selector_width", "select", "constant_selector"}
_DEFAULT_NAMES |= {"selector_and", "selector_or", "selector_not"}


@within_memory
def from_tracr(sop: Any, vocab: Iterable[Atom], max_len: int) -> Program:
    """A program with the values that Tracr's evaluator gives `sop`. `max_len` leaves out Tracr's start token."""
    translator = _Translator(_vocabulary(vocab), _length(max_len))
    expressions = _children_first(sop)
    for expression in expressions:
        translator.add(expression)
    if isinstance(translator[sop], Selection):
        raise RaspError("`from_tracr` takes a sequence, and this is a selector", hint="give its SelectorWidth")
    return parse(_printed(translator, expressions))


def _length(max_len: Any) -> int:
    with suppress(TypeError):
        if not isinstance(max_len, bool) and 1 <= operator.index(max_len) <= MAX_CASES:
            return operator.index(max_len)
    raise RaspError(f"max_len is a whole number from 1 to {MAX_CASES:,}, not {max_len!r}")


def _vocabulary(vocab: Any) -> dict[Atom, Any]:
    """Tracr's value for each token of the alphabet."""
    if not isinstance(vocab, Iterable):
        raise RaspError(f"vocab is a set or a list of tokens, not {vocab!r}")
    values = list(vocab)
    alphabet = read_alphabet([value if (atom := as_atom(value)) is None else atom for value in values])
    by_token = {atom: value for value in values if (atom := as_atom(value)) is not None}
    if len(by_token) != len(alphabet):
        raise RaspError('vocab has two tokens that print alike or are equal, such as 1 and "1", or 1 and 1.0')
    return {token: by_token[token] for token in (in_order(alphabet) if isinstance(vocab, Set) else alphabet)}


def _class_of(expression: Any) -> str:
    for kind in type(expression).__mro__:
        if kind.__name__ in _CLASSES:
            return kind.__name__
    hint = "pass the expression itself, such as `lib.make_reverse(rasp.tokens)`, and not a function or a compiled model"
    raise RaspError(f"`from_tracr` takes Tracr's expressions, and knows no {type(expression).__name__}", hint=hint)


def _attribute(expression: Any, name: str) -> Any:
    if not hasattr(expression, name):
        raise RaspError(f"this {type(expression).__name__} has no `{name}`, so it is not Tracr's")
    return getattr(expression, name)


def _children(expression: Any) -> list[Any]:
    return [_attribute(expression, name) for name in _CLASSES[_class_of(expression)][0]]


def _children_first(root: Any) -> list[Any]:
    """Tracr's `==` builds an expression, so they are told apart by `id`."""
    by_id = {id(root): root}

    def inputs(parent: int) -> list[int]:
        children = _children(by_id[parent])
        by_id.update((id(child), child) for child in children)
        return list(map(id, children))

    return [by_id[key] for key in walk([id(root)], inputs=inputs)]


def _name_of(expression: Any) -> str:
    return str(getattr(expression, "name", "step"))


def _require_sorts(kind: str, detail: Any, inputs: list[Translated | Selection]) -> None:
    children, detail_name = _CLASSES[kind]
    for name, child in zip(children, inputs):
        wanted = "selector" if kind.startswith("Selector") or name == "selector" else "sequence"
        given = "selector" if isinstance(child, Selection) else "sequence"
        if given != wanted:
            raise RaspError(f"its `{name}` is a {given}, where a {wanted} belongs")
    if detail_name in ("f", "predicate") and not callable(detail):
        raise RaspError(f"its `{detail_name}` is of type {type(detail).__name__}, where a function belongs")


def _listed(value: Any) -> list[Any]:
    try:
        return list(value)
    except TypeError:
        raise RaspError(f"its `value` is of type {type(value).__name__}, where a list belongs") from None


class _Translator:
    def __init__(self, vocabulary: dict[Atom, Any], max_len: int) -> None:
        self.alphabet = tuple(vocabulary)
        self.setting = Setting(self.alphabet, max_len)
        self._vocabulary = vocabulary
        self._indices = selectors.indices(self.setting)
        self._by_id: dict[int, Translated | Selection] = {}
        # `named` and `numerical` make copies, which share the original's parts.
        self._by_parts: dict[object, Translated | Selection] = {}

    def __getitem__(self, expression: Any) -> Translated | Selection:
        return self._by_id[id(expression)]

    def add(self, expression: Any) -> None:
        kind, inputs = _class_of(expression), [self[child] for child in _children(expression)]
        detail = _attribute(expression, name) if (name := _CLASSES[kind][1]) else None
        parts = (kind, id(detail), *inputs)
        try:
            if kind.startswith("Constant") and not getattr(expression, "check_length", True):
                raise RaspError("with check_length=False it need not have one value for each position")
            _require_sorts(kind, detail, inputs)
            if parts not in self._by_parts:
                self._by_parts[parts] = self._translate(kind, detail, inputs)
        except RaspError as error:
            read = " and ".join(f"`{_name_of(child)}`" for child in _children(expression))
            what = f"the {type(expression).__name__} `{_name_of(expression)}`{f' of {read}' * bool(read)}"
            raise RaspError(f"cannot translate {what}: {error.message}", hint=error.hint) from None
        self._by_id[id(expression)] = self._by_parts[parts]

    def _translate(self, kind: str, detail: Any, inputs: list[Any]) -> Translated | Selection:
        setting, indices = self.setting, self._indices
        ways: dict[str, Callable[[], Translated | Selection]] = {
            "TokensType": self._tokens,
            "IndicesType": lambda: indices,
            "LengthType": lambda: selectors.width(setting, selectors.everything(setting)),
            "Full": lambda: constant(setting, detail),
            "ConstantSOp": lambda: position_wise(setting, _listed(detail).__getitem__, [indices]),
            "Map": lambda: position_wise(setting, detail, inputs),
            "SequenceMap": lambda: position_wise(setting, detail, inputs),
            "SelectorWidth": lambda: selectors.width(setting, *inputs),
            "Aggregate": lambda: aggregate(setting, inputs[0], inputs[1], detail),
            "Select": lambda: selectors.select(setting, inputs[0], inputs[1], detail),
            "ConstantSelector": lambda: selectors.select(setting, indices, indices, lambda j, i: detail[i][j]),
            "SelectorAnd": lambda: selectors.both(setting, *inputs),
            "SelectorOr": lambda: selectors.either(setting, *inputs),
            "SelectorNot": lambda: selectors.negation(setting, *inputs),
        }
        return ways[kind]()

    def _tokens(self) -> Translated:
        graph, types = self.setting.graph, set(map(type, self.alphabet))
        op = Op.STR if str in types else _TOKENS_OF_TYPE[types.pop()] if len(types) == 1 else None
        return self.setting.sequence(
            graph.apply(op, graph.token) if op else graph.token, encoded(self._vocabulary.values())
        )


def _printed(translator: _Translator, expressions: list[Any]) -> str:
    setting, output = translator.setting, expressions[-1]
    kept: list[tuple[Any, Translated]] = []
    # An expression that Tracr named by its class gets no line where another has the same node.
    named = {translator[part].node for part in expressions if part is output or _name_of(part) not in _DEFAULT_NAMES}
    seen: set[object] = set()
    for part in expressions:
        sequence, name = translator[part], _name_of(part)
        if isinstance(sequence, Selection):
            continue
        is_default = name in _DEFAULT_NAMES
        is_idle = is_default and (sequence.node in named or not _children(part) or isinstance(sequence.node, Const))
        if part is output or not (is_idle or (name, sequence.node) in seen):
            kept.append((part, sequence))
            named.add(sequence.node)
        seen.add((name, sequence.node))
    # The output chooses first, so that it has Tracr's name with no number after it.
    taken: set[str] = set()
    names = {id(part): _free_name(_name_of(part), taken) for part, _ in [kept[-1], *kept[:-1]]}
    sequences = {names[id(part)]: Binding(names[id(part)], sequence.node, _ORIGIN) for part, sequence in kept}
    comments = {names[id(part)]: _comment(part, names[id(part)], sequence) for part, sequence in kept}
    built = Built(setting.graph, _SOURCE, sequences=sequences, alphabet=translator.alphabet, max_len=setting.max_len)
    built = replace(built, output=sequences[names[id(output)]])
    return print_program(built, notes=Notes(["Translated from Tracr."], comments))


def _free_name(name: str, taken: set[str]) -> str:
    stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "step"
    if stem in _NAMES_IN_USE or stem.startswith("Q_") or [kind for kind, *_ in scan(stem)] != ["NAME"]:
        stem = f"my_{stem}"
    free = next(option for n in count(1) if (option := stem if n == 1 else f"{stem}_{n}") not in taken)
    taken.add(free)
    return free


def _comment(expression: Any, name: str, sequence: Translated) -> str:
    sentences = []
    if (own := _name_of(expression)) != name and own not in _DEFAULT_NAMES:
        sentences.append(f"Tracr's `{own}`.")
    for child in _children(expression):
        if _class_of(child) in _SELECTORS and _name_of(child) not in _DEFAULT_NAMES:
            sentences.append(f"Its selector is `{_name_of(child)}`.")
    if sequence.none:
        sentences.append(f"{Spelling().atom(sequence.none.atom).text} stands for None.")
    if texts := [item.atom for item in sequence.items.values() if item.is_text]:
        sentences.append(f"Values that are no strings stand as their text: {show_some(texts, 3)}.")
    if sequence.error:
        sentences.append("Its last digits may differ from Tracr's.")
    return " ".join(sentences)
