"""Random programs that count, each written in two ways that are equal by construction."""

import rasp

HEADER = '@alphabet "a", "b", "c"\n'


class Twins:
    """Every method gives two texts for one expression."""

    def __init__(self, rng, wild=False):
        """Wild programs also look ahead, fetch, take remainders and have faults. The others are in crasp."""
        self.rng, self.wild = rng, wild
        self.tests = ["Q_a", "Q_b", "Q_c"]
        self.lines = [], []

    def sources(self, depth):
        for level in range(depth):
            made = [self.define(f"p{level}_{index}", self.test()) for index in range(2 if level + 1 < depth else 1)]
            self.tests = [*made, *made, *self.tests]
        return [HEADER + "\n".join(lines) for lines in self.lines]

    def define(self, name, texts):
        for lines, text in zip(self.lines, texts):
            lines.append(f"{name}(i) := {text}")
        return name

    def one_of(self, *forms):
        return forms[0], self.rng.choice(forms)

    def count(self):
        p = self.rng.choice(self.tests)
        forms = [
            f"(count [j <= i] {p}(j))",
            f"((count [j < i] {p}(j)) + indicator({p}(i)))",
            f"(i + 1 - count [j <= i] (not {p}(j)))",
            f"((count [j <= i] ({p}(j) and Q_a(j))) + (count [j <= i] ({p}(j) and not Q_a(j))))",
        ]
        if self.wild and self.rng.random() < 0.5:
            mask = self.rng.choice(["j > i", "True", "j <= i, i - j < 3", "j < i - 1", "j != i", "j == i + 2", "j < i"])
            other = self.rng.choice([f"{p}(j)", "(tokens(j) == tokens(i))", f'({p}(j) or {{"a": True}}[tokens(j)])'])
            forms = [f"(count [{mask}] {other})", f"(sum [{mask}] indicator({other}))"]
        return self.one_of(*forms)

    def number(self):
        (a, a2), (b, b2), k = self.count(), self.count(), self.rng.randint(1, 3)
        forms = [
            (a, a2),
            (f"({a} - {b})", f"(-({b2} - {a2}))"),
            (f"({a} - {k} * {b})", f"({a2} - {b2} * {k})"),
            (f"({k} * {a} - i)", f"({a2} * {k} - count [j < i] True)"),
            (f"min({a}, {k})", f"({a2} if {a2} < {k} else {k})"),
        ]
        if self.wild:
            p, mask = self.rng.choice(self.tests), self.rng.choice(["j < i", "j == i - 2", "j >= i", "j <= i"])
            reducer = self.rng.choice(["leftmost", "rightmost", "max", "min", "mean", "sum"])
            default = "" if reducer in ("mean", "sum") else f" : {k}"
            x = self.define(f"x{len(self.lines[0])}", self.rng.choice([*forms, (f"{a} % 3", f"{a2} % 3")]))
            forms += [
                (f"(({a} - {b}) % {k + 1})", f"(({a2} + {k} * {b2}) % {k + 1})"),
                (f"({a} // {k} % 2)", f"({a2} % {2 * k} // {k})"),
                (f"({reducer} [{mask}, {p}(j)] {x}(j){default})",) * 2,
                (f"[2, 0, 1, 0][{a}]", f"[2, 0, 1, 0][{a2}]"),
                (f"({a} if {p}(i) else {k})", f"({k} if not {p}(i) else {a2})"),
            ]
        return self.rng.choice(forms)

    def comparison(self):
        (x, x2), k = self.number(), self.rng.randint(0, 3)
        forms = self.rng.choice(
            [
                ["{} >= K", "{} > K - 1", "not {} < K", "2 * {} + 1 > 2 * K"],
                ["{} == K", "K <= {} <= K", "not {} != K"],
                ["0 <= {} <= K", "not ({0} < 0 or {0} > K)"],
            ]
        )
        return [f"({form.replace('K', str(k)).format(n)})" for form, n in zip(self.one_of(*forms), (x, x2))]

    def test(self):
        (p, p2), q = self.comparison(), self.rng.choice(self.tests)
        kind = self.rng.randrange(5)
        if kind < 2:
            return p, p2
        other = f"{q}(i)", f"{q}(i)"
        if kind == 2:
            other = self.comparison()
        if kind == 3:
            forms = [f"forall [j <= i] {q}(j)", f"not exists [j <= i] not {q}(j)", f"count [j <= i] {q}(j) == i + 1"]
            other = self.one_of(*forms)
        joint, dual = self.rng.sample(["and", "or"], 2)
        second = self.rng.choice([f"({other[1]}) {joint} {p2}", f"not (not {p2} {dual} not ({other[1]}))"])
        return f"{p} {joint} ({other[0]})", second


def equal_pair(rng, depth, wild=False):
    return [rasp.parse(source) for source in Twins(rng, wild).sources(depth)]
