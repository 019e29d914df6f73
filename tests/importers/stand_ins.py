"""Classes with the names and attributes of Tracr's expressions, and their meaning in plain Python."""

from copy import copy


class Expression:
    fields = ()

    def __init__(self, *parts):
        vars(self).update(zip(self.fields, parts))

    def named(self, name):
        other = copy(self)
        other.name = name
        return other

    def __eq__(self, other):
        raise AssertionError("in Tracr, `==` builds an expression")


def kind(name, default_name, fields, meaning):
    return type(name, (Expression,), {"name": default_name, "fields": fields.split(), "__call__": meaning})


def _mapped(function, *columns):
    return [None if any(value is None for value in row) else function(*row) for row in zip(*columns)]


def _cells(function, *grids):
    return [list(map(function, *rows)) for rows in zip(*grids)]


def _aggregated(self, word):
    values = self.sop(word)
    groups = ([value for value, chosen in zip(values, row) if chosen] for row in self.selector(word))
    return [sum(group) / len(group) if group[1:] else [*group, self.default][0] for group in groups]


def _selected(self, word):
    keys = self.keys(word)
    return [[bool(self.predicate(key, query)) for key in keys] for query in self.queries(word)]


tokens = kind("TokensType", "tokens", "", lambda _, word: list(word))()
indices = kind("IndicesType", "indices", "", lambda _, word: list(range(len(word))))()
length = kind("LengthType", "length", "", lambda _, word: [len(word)] * len(word))()
Full = kind("Full", "full", "fill", lambda self, word: [self.fill] * len(word))
ConstantSOp = kind("ConstantSOp", "constant_sop", "value check_length", lambda self, word: self.value[: len(word)])
Map = kind("Map", "map", "f inner", lambda self, word: _mapped(self.f, self.inner(word)))
SequenceMap = kind("SequenceMap", "sequence_map", "f fst snd", lambda e, w: _mapped(e.f, e.fst(w), e.snd(w)))
SelectorWidth = kind("SelectorWidth", "selector_width", "selector", lambda e, w: list(map(sum, e.selector(w))))
Aggregate = kind("Aggregate", "aggregate", "selector sop default", _aggregated)
Select = kind("Select", "select", "keys queries predicate", _selected)
ConstantSelector = kind(
    "ConstantSelector", "constant_selector", "value", lambda e, w: [row[: len(w)] for row in e.value[: len(w)]]
)
SelectorAnd = kind("SelectorAnd", "selector_and", "fst snd", lambda e, w: _cells(min, e.fst(w), e.snd(w)))
SelectorOr = kind("SelectorOr", "selector_or", "fst snd", lambda e, w: _cells(max, e.fst(w), e.snd(w)))
SelectorNot = kind("SelectorNot", "selector_not", "inner", lambda e, w: _cells(lambda cell: not cell, e.inner(w)))
