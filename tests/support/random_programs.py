"""Seeded generators of source text. Every program declares its alphabet, and its last sequence is its output.

Only "rasp" and "classic" programs may fault on some words (a missing key, a division by zero), and few do.
"""

import json

ALPHABETS = (["a", "b"], ["a", "b", "c"], ["0", "1"], ["0", "1", "2"], ["a", "b", "c", "d"])
PAST_MASKS = ("j <= i", "j < i", "i >= j", "i > j")
ALL_MASKS = (*PAST_MASKS, "j > i", "j >= i", "i < j", "i <= j", "True", "True")
PAST_OFFSETS = ("j == i - 1", "j == i - 2", "i - j <= 2", "j + 3 >= i", "j < i - 1", "i - j >= 1 and i - j <= 3")
FUTURE_OFFSETS = ("j == i + 1", "j - i == 2", "j <= i + 1", "j >= i - 1 and j <= i + 1", "j != i")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
I, J = "i", "j"  # noqa: E741


def random_program(rng, dialect):
    """`dialect` is "brasp", "crasp" or "rasp" for the papers' notation, or "classic"."""
    return {"brasp": _Brasp, "crasp": _Crasp, "rasp": _Rasp, "classic": _Classic}[dialect](rng).program()


def random_decoder(rng):
    """A causal program of any dialect, with @next, a Boolean @output and, half of the time, @halt."""
    return rng.choice([_Brasp, _Crasp, _Rasp])(rng, causal=True).decoder()


class _Writer:
    """Sequences have a type: "bool", "symbol", "small" (from a finite set), "int" (may grow with the word) or "real".

    Each type has a method that writes an expression of it at a position, and `attend_<type>` where attention gives one.
    """

    types = ()

    def __init__(self, rng, causal=False):
        self.rng = rng
        self.causal = causal
        self.alphabet = rng.choice(ALPHABETS)
        self.directives = ["@alphabet " + ", ".join(map(json.dumps, self.alphabet))]
        self.lines = []
        self.names = {kind: [] for kind in ("bool", "symbol", "small", "int", "real")}
        self.unread = {}

    def pick(self, *choices):
        """Calls one of the (weight, function) choices."""
        weights, functions = zip(*choices)
        return self.rng.choices(functions, weights)[0]()

    def letter(self):
        return json.dumps(self.rng.choice(self.alphabet))

    def constant(self):
        return self.rng.choice(["0", "1", "1", "2", "3", "(-1)", "(-2)"])

    def table(self, entry):
        """A dict over the alphabet, with more than one distinct entry."""
        while len(set(entries := [entry() for _ in self.alphabet])) == 1:
            pass
        return self.bind("{" + ", ".join(f'"{key}": {value}' for key, value in zip(self.alphabet, entries)) + "}")

    def bind(self, text):
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {text};")
        return name

    def weight(self, kind):
        """Names that nothing has read yet are preferred, so that little of a program is dead."""
        return 12 if kind in self.unread.values() else 3 * bool(self.names[kind])

    def name(self, kind):
        name = self.rng.choice([name for name in self.unread if self.unread[name] == kind] or self.names[kind])
        self.unread.pop(name, None)
        return name

    def define(self, kind, text):
        name = f"{kind[0]}{len(self.lines)}"
        self.lines.append(self.statement(name, text))
        self.names[kind].append(name)
        self.unread[name] = kind

    def body(self):
        for _ in range(self.rng.randint(1, 4)):
            kind = self.rng.choice(self.types)
            self.define(kind, self.attention(kind))

    def program(self):
        self.body()
        kind = self.rng.choice(self.types)
        if self.rng.random() < 0.7 or len(self.unread) > 1:
            self.define(kind, self.combination(kind))
        return self.text()

    def attention(self, kind):
        return getattr(self, f"attend_{kind}")()

    def combination(self, kind):
        """An expression that reads every unread sequence."""
        text = getattr(self, kind)(I, 1)
        while self.unread:
            test = self.test(next(iter(self.unread.values())), I)
            if kind == "bool":
                text = f"({text} {self.rng.choice(['==', '==', 'and', 'or'])} {test})"
            else:
                text = f"({text} if {test} else {getattr(self, kind)(I, 0)})"
        return text

    def test(self, kind, at):
        """A Boolean that reads a named sequence of that type."""
        value = self.read(self.name(kind), at)
        if kind == "bool":
            return value
        if kind == "symbol":
            return f"({value} == {self.letter()})"
        limits = ["0.5", "0.3", "1", "0"] if kind == "real" else ["1", "1", "2", "0"]
        return f"({value} {self.rng.choice(['==', '<', '>=', '>', '<='])} {self.rng.choice(limits)})"

    def text(self):
        return "\n".join(self.directives + self.lines) + "\n"

    def bool(self, at, depth):
        def part():
            return self.bool(at, depth - 1)

        leaves = [(4, lambda: self.token_test(at))]
        leaves += [(self.weight(kind), lambda kind=kind: self.test(kind, at)) for kind in self.names]
        if depth <= 0:
            return self.pick(*leaves)
        return self.pick(
            (3, lambda: self.pick(*leaves)),
            (1, lambda: f"(not {part()})"),
            (3, lambda: f"({part()} {self.rng.choice(self.connectives)} {part()})"),
            (1, lambda: f"({self.symbol(at, depth - 1)} {self.rng.choice(['==', '<', '>='])} {self.letter()})"),
            (1, lambda: f"({self.small(at, depth - 1)} {self.rng.choice(COMPARISONS)} 1)"),
            (3 * ("int" in self.types), lambda: self.comparison(at, at, depth - 1)),
        )

    def comparison(self, left, right, depth):
        return f"({self.int(left, depth)} {self.rng.choice(COMPARISONS)} {self.int(right, depth)})"

    def token_test(self, at):
        if len(self.alphabet) > 2 and self.rng.random() < 0.5:
            return f"({self.read('tokens', at)} in {json.dumps(self.rng.sample(self.alphabet, 2))})"
        return f"({self.read('tokens', at)} == {self.letter()})"

    def symbol(self, at, depth):
        """Always a token of the alphabet."""
        return self.pick(
            (3, lambda: self.read("tokens", at)),
            (self.weight("symbol"), lambda: self.read(self.name("symbol"), at)),
            (2 * (depth > 0), lambda: f"({self.symbol(at, 0)} if {self.bool(at, depth - 1)} else {self.letter()})"),
            (2 * (depth > 0), lambda: f"{self.table(self.letter)}[{self.symbol(at, depth - 1)}]"),
        )

    def small(self, at, depth):
        def part():
            return self.small(at, depth - 1)

        return self.pick(
            (2, lambda: f"{self.table(self.constant)}[{self.symbol(at, 0)}]"),
            (2, lambda: f"indicator({self.bool(at, 0)})"),
            (1, lambda: f"(1 if {self.bool(at, 0)} else (-1))"),
            (2 * self.alphabet[0].isdigit(), lambda: self.read("tokens_int", at)),
            (self.weight("small"), lambda: self.read(self.name("small"), at)),
            (3 * (depth > 0), lambda: f"({part()} {self.rng.choice('+-*')} {part()})"),
            (depth > 0, lambda: f"({part()} % {self.rng.randint(2, 3)})"),
        )

    def int(self, at, depth):
        """Linear arithmetic, as in crasp."""

        def part():
            return self.int(at, depth - 1)

        leaves = [(2, lambda: self.position(at)), (1, lambda: self.small(at, 0))]
        leaves.append((2 * self.weight("int"), lambda: self.read(self.name("int"), at)))
        if depth <= 0:
            return self.pick(*leaves)
        return self.pick(
            (2, lambda: self.pick(*leaves)),
            (3, lambda: f"({part()} {self.rng.choice('+--')} {part()})"),
            (2, lambda: f"({self.rng.choice(['2', '3', '(-1)', '(-2)'])} * {part()} + {self.constant()})"),
            (1, lambda: f"{self.rng.choice(['min', 'max'])}({part()}, {self.rng.choice([part, self.constant])()})"),
            (1, lambda: f"({part()} if {self.bool(at, depth - 1)} else {part()})"),
        )


class _Notation(_Writer):
    connectives = ("and", "and", "or", "or", "->", "<->", "!=")
    dialect = "rasp"
    options = ()

    def __init__(self, rng, causal=False):
        super().__init__(rng, causal)
        self.chosen = [option for option in self.options if rng.random() < 0.3]
        self.directives.append("@dialect " + ", ".join([self.dialect, *self.chosen]))

    def statement(self, name, text):
        return f"{name}(i) := {text}"

    def read(self, name, at):
        return f"{name}({at})"

    def position(self, at):
        return at

    def token_test(self, at):
        if "periodic" in self.chosen and self.rng.random() < 0.4:
            return f"({at} % {self.rng.randint(2, 4)} == {self.rng.randint(0, 1)})"
        return f"Q_{self.rng.choice(self.alphabet)}({at})" if self.rng.random() < 0.5 else super().token_test(at)

    def mask(self):
        return self.rng.choice(PAST_MASKS if self.causal else ALL_MASKS)

    def head(self, word):
        score = f", {self.score()}" if self.rng.random() < 0.6 else ""
        return f"{word} {self.rng.choice(['', 'j '])}[{self.mask()}{score}]"

    def quantifier(self):
        """Narrowed by a second test, or on most words `exists` would always hold and `forall` never."""
        if self.rng.random() < 0.15:
            inner = (
                f"{self.rng.choice(['exists', 'forall'])} k [k {self.rng.choice(['<', '<='])} j] {self.bool('k', 0)}"
            )
            return f"exists j [{self.mask()}] ({self.bool(J, 0)} and {inner})"
        word, joint = self.rng.choice([("exists", "and"), ("forall", "or")])
        return f"{self.head(word)} ({self.score()} {joint} {self.bool(J, 0)})"

    def decoder(self):
        self.body()
        self.lines.append(f"step(i) := {self.combination('symbol')}")
        self.lines.append(f"verdict(i) := {self.bool(I, 1)}")
        self.directives += ["@next step", "@output verdict"]
        if self.rng.random() < 0.5:
            self.directives.append(f"@halt {self.letter()}")
        return self.text()


class _Brasp(_Notation):
    dialect = "brasp"
    options = ("periodic",)
    types = ("bool", "bool", "bool", "symbol", "symbol", "small")

    def score(self, depth=1):
        def part():
            return self.score(depth - 1)

        return self.pick(
            (5, lambda: self.bool(J, 1)),
            (1, lambda: self.bool(I, 0)),
            (3, lambda: f"({self.symbol(J, 0)} {self.rng.choice(('==', '==', *COMPARISONS))} {self.symbol(I, 0)})"),
            (1, lambda: f"({self.bool(J, 0)} == {self.bool(I, 0)})"),
            (1, lambda: f"({self.small(J, 0)} + {self.small(I, 0)} {self.rng.choice(COMPARISONS)} 1)"),
            (4 * depth, lambda: f"({part()} {self.rng.choice(self.connectives)} {part()})"),
            (depth, lambda: f"(not {part()})"),
            *self.more_scores(),
        )

    def more_scores(self):
        return []

    def fetch(self, kind, constant, words=("leftmost", "rightmost", "rightmost")):
        write = getattr(self, kind)
        value = write(J, 1) if self.rng.random() < 0.7 else f"({write(J, 0)} if {self.score(0)} else {write(I, 0)})"
        default = constant if self.rng.random() < 0.7 else write(I, 0)
        return f"{self.head(self.rng.choice(words))} {value} : {default}"

    def attend_bool(self):
        return self.pick((1, self.quantifier), (2, lambda: self.fetch("bool", self.rng.choice(["True", "False"]))))

    def attend_symbol(self):
        return self.fetch("symbol", self.letter())

    def attend_small(self):
        return self.fetch("small", self.constant())


class _Crasp(_Notation):
    dialect = "crasp"
    options = ("periodic", "local")
    types = ("bool", "bool", "bool", "int", "int", "int", "symbol")

    def mask(self):
        mask = self.rng.choice(PAST_MASKS)
        local = "local" in self.chosen and self.rng.random() < 0.6
        return f"{mask} and {self.rng.choice(PAST_OFFSETS)}" if local else mask

    def score(self):
        return self.bool(J, 1)

    def count(self):
        return f"{self.head('count')} {self.bool(J, 1)}"

    def attend_int(self):
        return self.pick(
            (2, self.count), (1, lambda: f"{self.count()} - {self.rng.choice(['', '2 * '])}{self.count()}")
        )

    def attend_bool(self):
        other = self.rng.choice([self.count, lambda: self.int(I, 1), lambda: self.rng.choice("12")])
        return self.pick((1, self.quantifier), (2, lambda: f"{self.count()} {self.rng.choice(COMPARISONS)} {other()}"))

    def attend_symbol(self):
        return f"{self.symbol(I, 1)} if {self.attend_bool()} else {self.letter()}"


class _Arithmetic(_Writer):
    """What only the whole language has. Decoders never fault."""

    types = ("bool", "bool", "symbol", "small", "int", "int", "int", "real")
    quotient = "({} // {})"

    def int(self, at, depth):
        def part():
            return self.int(at, depth - 1)

        if depth <= 0 or self.rng.random() < 0.7:
            return super().int(at, depth)
        divisor = self.rng.choice(["2", "3", "(-2)"])
        return self.pick(
            (6, lambda: f"({part()} % {divisor})"),
            (4, lambda: self.quotient.format(part(), divisor)),
            (4, lambda: f"({part()} * {self.small(at, 0)})"),
            (2, lambda: f"({part()} * {part()})"),
            (2, lambda: f"({part()} % max({part()}, 1))"),
            (2, lambda: f"(({self.position(at)} ^ 2) % {self.rng.randint(3, 7)})"),
            (2, lambda: f"round({self.position(at)} ^ 0.5)"),
            (4, lambda: f"round({self.real(at, 0)} * {self.rng.randint(1, 4)})"),
            (2, lambda: f"{self.bind('[4, -1, 2]')}[{part()} % 3]"),
            (not self.causal, lambda: f"{self.bind('[4, -1, 2]')}[{part()}]"),
            (not self.causal, lambda: self.quotient.format(6, f"({part()} - 2)")),
        )

    def real(self, at, depth):
        def part():
            return self.real(at, depth - 1)

        return self.pick(
            (2 * self.weight("real"), lambda: self.read(self.name("real"), at)),
            (2, lambda: f"({self.int(at, 0)} / {self.rng.choice(['2', '3', f'({self.position(at)} + 1)'])})"),
            (1, lambda: f"({self.small(at, 0)} * 0.25)"),
            (4 * (depth > 0), lambda: f"({part()} {self.rng.choice('+-')} {self.rng.choice([part, self.constant])()})"),
            (2 * (depth > 0), lambda: f"({part()} * {self.rng.choice(['2', '0.5', '(-1.5)'])})"),
            (depth > 0, lambda: f"({part()} if {self.bool(at, 0)} else 0.5)"),
        )

    def token_test(self, at):
        if self.rng.random() < 0.1:
            pairs = [left + right for left in self.alphabet for right in self.alphabet]
            chosen = json.dumps(self.rng.sample(pairs, len(pairs) // 2))
            return f"(({self.symbol(at, 0)} + {self.read('tokens', at)}) in {chosen})"
        return super().token_test(at)

    def summand(self, at):
        return self.pick((3, lambda: self.small(at, 1)), (1, lambda: self.int(at, 0)))


class _Rasp(_Arithmetic, _Brasp):
    dialect = "rasp"
    options = ()

    def more_scores(self):
        return [
            (4, lambda: f"({self.int(J, 0)} == {self.int(I, 1)})"),
            (2, lambda: self.comparison(J, I, 1)),
            (2, lambda: f"(j {self.rng.choice(COMPARISONS)} {self.int(I, 1)})"),
            (2, lambda: f"({self.rng.choice(PAST_OFFSETS + FUTURE_OFFSETS)})"),
            (0.5, lambda: f"((i + j) % {self.rng.randint(2, 3)} == 0)"),
        ]

    def attend_small(self):
        return self.fetch("small", self.constant(), ("leftmost", "rightmost", "max", "min"))

    def attend_symbol(self):
        return self.fetch("symbol", self.letter(), ("leftmost", "rightmost", "rightmost", "max", "min"))

    def attend_int(self):
        return self.pick(
            (8, lambda: f"{self.head('count')} {self.score()}"),
            (5, lambda: f"{self.head('sum')} {self.summand(J)}"),
            (1, lambda: f"{self.head('sum')} ({self.small(J, 0)} * {self.small(I, 0)})"),
            (1, lambda: f"round((i + 1) * mean [j <= i] {self.small(J, 0)})"),
            (6, lambda: self.fetch("int", self.constant(), ("leftmost", "rightmost", "max", "min"))),
        )

    def attend_real(self):
        return self.pick(
            (8, lambda: f"{self.head('mean')} {self.summand(J)}"),
            (1, lambda: f"{self.head(self.rng.choice(['mean', 'sum']))} {self.real(J, 0)}"),
            (1, lambda: self.fetch("real", "0.5", ("leftmost", "rightmost", "max"))),
        )


class _Classic(_Arithmetic):
    """Everything is bracketed, so classic precedence never matters."""

    connectives = ("and", "or", "==")
    quotient = "round({} / {})"

    def statement(self, name, text):
        return f"{name} = {text};"

    def read(self, name, at):
        return name

    def position(self, at):
        return "indices"

    def selector(self, depth=2):
        def part():
            return self.selector(depth - 1)

        def select(keys, queries):
            return f"select({keys}, {queries}, {self.rng.choice(('==', '==', '==', *COMPARISONS))})"

        return self.pick(
            (4, lambda: f"select(indices, indices, {self.rng.choice(['<=', '<=', '<', '>', '>=', '!='])})"),
            (1, lambda: select("indices", f"(indices + {self.constant()})")),
            (1, lambda: select("indices", self.int(I, 1))),
            (3, lambda: select(self.symbol(I, 0), self.symbol(I, 0))),
            (2, lambda: select(self.int(I, 0), self.int(I, 1))),
            (2 * (depth < 2), lambda: f"select({self.bool(I, 0)}, True, ==)"),
            (5 * depth, lambda: f"({part()} {self.rng.choice(['and', 'and', 'or'])} {part()})"),
            (depth, lambda: f"(not {part()})"),
        )

    def fetch(self, values, default):
        """From at most one position, since strings have no mean."""

        def at(location):
            return f"aggregate(select(indices, {location}, ==), {values}, {default})"

        return self.pick(
            (1, lambda: at("(length - indices - 1)")),
            (1, lambda: at(f"(indices + {self.constant()})")),
            (1, lambda: at(self.int(I, 1))),
            (1, lambda: f"shift({values}, {self.rng.choice(['1', '2', '-1'])}, {default})"),
            (1, lambda: f"sort({values}, {self.symbol(I, 0)})"),
        )

    def attend_bool(self):
        return self.pick(
            (2, lambda: f"has_focus({self.selector()})"),
            (2, lambda: f"(aggregate({self.selector()}, indicator({self.bool(I, 1)})) > {self.rng.choice([0, 0.5])})"),
            (1, lambda: f"mark_{self.rng.choice(['first', 'last'])}_instance({self.symbol(I, 0)}, {self.letter()})"),
            (1, lambda: self.fetch(self.bool(I, 1), "False")),
        )

    def attend_symbol(self):
        return self.fetch(self.symbol(I, 1), self.letter())

    def attend_small(self):
        return self.fetch(self.small(I, 1), self.constant())

    def attend_int(self):
        prefix = "select(indices, indices, <=)"
        return self.pick(
            (5, lambda: f"selector_width({self.selector()})"),
            (2, lambda: f"round((indices + 1) * aggregate({prefix}, {self.small(I, 0)}))"),
            (1, lambda: f"round(length * aggregate(full_s, indicator({self.bool(I, 1)})))"),
            (1, lambda: f"round(1 / aggregate({self.selector()} or select(indices, 0, ==), indicator(indices == 0)))"),
            (1, lambda: f"count({self.symbol(I, 1)}, {self.letter()})"),
            (1, lambda: self.fetch(self.int(I, 1), self.constant())),
        )

    def attend_real(self):
        return f"aggregate({self.selector()}, {self.summand(I)}{self.rng.choice(['', ', -1', ', 0.5'])})"
