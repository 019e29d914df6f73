"""Seeded random graphs, wilder than programs: every operator, reducer and shape of condition, with faults."""

from rasp.errors import Origin, Source, Span
from rasp.graph.built import Binding, Built
from rasp.graph.graph import Graph
from rasp.graph.nodes import Kind, Lookup, Op, Reducer

ORDERS = [Op.LT, Op.LE, Op.GT, Op.GE]
COMPARISONS = [*ORDERS, Op.EQ, Op.EQ, Op.NE]
_ARITHMETIC = [Op.ADD, Op.ADD, Op.SUB, Op.SUB, Op.MUL, Op.MUL, Op.DIV, Op.FLOORDIV, Op.MOD, Op.MIN, Op.MAX]
_SOURCE = Source("graph", "graph")
_ORIGIN = Origin(Span(_SOURCE, 0, 5))


def built_of(graph, node, **fields):
    binding = Binding("y", node, _ORIGIN)
    return Built(graph, _SOURCE, (binding,), {"y": binding}, output=binding, **fields)


def random_word(rng, longest):
    return rng.choices(rng.choice(["abc", "abc", "ab", "aaabc"]), k=rng.randint(1, longest))


class RandomGraph:
    """Over the tokens a, b and c. `sequences` lists what it has defined."""

    def __init__(self, rng, size=6, causal=False):
        self.rng, self.causal = rng, causal
        self.graph = graph = Graph()
        self.wild = rng.choice([0, 0.03, 0.15])
        self.tokens = graph.apply(Op.STR, graph.token)
        self.sequences = [self.tokens, graph.position, self.table(self.tokens), self.table(self.tokens)]
        for _ in range(size):
            self.sequences.append(self.attention() if rng.random() < 0.6 else self.expression(self.at_i, 2))

    def apply(self, op, *args, **options):
        return self.graph.apply(op, *args, **options)

    def rare(self):
        return self.rng.random() < self.wild

    def constant(self):
        if self.rare():
            return self.rng.choice([2**31 - 1, 2**53 + 1, -(2**62), 10**30, 1e308, 5e-324, float("inf"), "a", ""])
        return self.rng.choice([0, 1, 1, 2, 3, -1, -2, 5, 127, True, False, 0.5, 0.1, 2.0, -1.5])

    def table(self, key):
        rng = self.rng
        entry = rng.choice(
            [self.constant, lambda: rng.randint(-2, 3), lambda: rng.random() < 0.5, lambda: rng.choice("abd")]
        )
        entries = {symbol: entry() for symbol in ["a", "b", "c", *range(-2, 6)] if not self.rare()}
        return self.apply(Op.LOOKUP, key, table=Lookup(entries))

    def at_i(self, kind=Kind.NUMBER):
        fitting = [node for node in self.sequences if node.kind & kind or self.rare()]
        return self.rng.choice(fitting)

    def at_j(self, kind=Kind.NUMBER):
        return self.graph.key(self.at_i(kind))

    def at_either(self, kind=Kind.NUMBER):
        return self.rng.choice([self.at_i, self.at_j])(kind)

    def expression(self, leaf, depth):
        rng = self.rng
        if depth == 0:
            return leaf() if rng.random() < 0.75 else self.graph.const(self.constant())

        def part():
            return self.expression(leaf, rng.randrange(depth))

        shape = rng.randrange(10)
        if shape == 0:
            return self.apply(Op.IF, self.test(leaf), part(), part())
        if shape == 1:
            return self.apply(rng.choice([Op.NEG, Op.ROUND, Op.INT, Op.FLOAT, Op.INDICATOR, Op.NOT]), part())
        if shape == 2:
            return self.apply(rng.choice([Op.AND, Op.OR]), self.test(leaf), part(), strict=rng.random() < 0.3)
        if shape == 3:
            return self.apply(Op.POW, part(), self.graph.const(rng.choice([0, 2, 3, -1, 0.5, 40])))
        if shape == 4 and self.rare():
            return rng.choice([self.apply(Op.STR, part()), self.table(part())])
        if shape == 5:
            return self.apply(Op.MOD, part(), self.graph.const(rng.choice([2, 3, -3])))
        return self.apply(rng.choice(_ARITHMETIC), part(), part())

    def test(self, leaf):
        rng = self.rng
        if rng.random() < 0.5:
            return self.apply(rng.choice([Op.EQ, Op.NE]), leaf(Kind.STR), self.graph.const(rng.choice("abc")))
        return self.apply(rng.choice(COMPARISONS), leaf(), self.expression(leaf, 0))

    def offset(self, ops=COMPARISONS, offsets=(0, 0, 0, 0, -1, 1, -2, 3, -5)):
        graph = self.graph
        j, i, offset = graph.key(graph.position), graph.position, graph.const(self.rng.choice(offsets))
        if offset.value == 0:
            return self.apply(self.rng.choice(ops), j, i)
        sides = self.rng.choice([(j, self.apply(Op.ADD, i, offset)), (self.apply(Op.SUB, j, i), offset)])
        return self.apply(self.rng.choice(ops), *sides)

    def condition(self, depth):
        rng = self.rng
        if depth > 0:
            op = rng.choice([Op.AND, Op.AND, Op.AND, Op.OR, Op.OR, Op.NOT, Op.NE])
            parts = [self.condition(rng.randrange(depth)) for _ in range(1 if op is Op.NOT else 2)]
            return self.apply(op, *parts, strict=op in (Op.AND, Op.OR) and rng.random() < 0.2)
        shape = rng.randrange(8)
        if shape < 2:
            return self.offset()
        if shape < 4:
            return self.test(rng.choice([self.at_i, self.at_j, self.at_j]))
        if shape == 4:
            return self.apply(rng.choice(COMPARISONS), self.expression(self.at_either, 2), self.at_either())
        kind = rng.choice([Kind.STR, Kind.NUMBER, Kind.NUMBER])
        return self.apply(rng.choice(COMPARISONS), self.at_j(kind), self.at_i(kind))

    def attention(self):
        rng, graph = self.rng, self.graph
        condition = self.condition(rng.randrange(5)) if rng.random() < 0.85 else graph.true
        if self.causal:
            mask = self.offset([Op.LT, Op.LE, Op.LE, Op.EQ], (0, 0, 0, -1, -2))
            condition = self.apply(Op.AND, mask, condition, strict=rng.random() < 0.2)
        elif rng.random() < 0.4:
            condition = self.apply(Op.AND, self.offset(ORDERS, [0]), condition)
        reducer = rng.choice(list(Reducer))
        if reducer in (Reducer.COUNT, Reducer.EXISTS):
            return graph.attend(reducer, condition)
        if reducer is not Reducer.SUM and rng.random() < 0.2:
            return graph.attend(reducer, condition, self.at_j(Kind.STR), self.at_i(Kind.STR))
        value = rng.choice([self.at_j(), self.at_j(), self.test(self.at_j), self.expression(self.at_either, 2)])
        default = rng.choice([self.expression(self.at_i, 0), self.test(self.at_i)])
        return graph.attend(reducer, condition, value, None if reducer is Reducer.SUM else default)
