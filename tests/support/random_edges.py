"""Seeded generators of small programs that live at the edges of the language's numbers.

`random_programs` writes what people write. These write what breaks a rewriting or a proof: 1 beside 1.0 and True, -0.0,
floats that overflow, underflow or absorb their neighbour, integers past 2^53, not-a-number, and faults. Many programs
end in an operator that can tell such values apart, since a difference that never reaches the output cannot be seen.
"""

import json
import re

PLAIN = ("0", "1", "2", "3", "(-1)", "(-2)", "0.5")
THEMES = (
    ("1", "1.0", "True", "0", "0.0", "False", "2", "2.0"),
    ("0.0", "(-0.0)", "0", "(-1.0)", "1.0", "(-1)"),
    ("(2^53)", "(2^53 + 1)", "9007199254740992.0", "(3^33)", "3486784401.0", "(2^24 + 1)", "(2^63 + 1)"),
    ("1e9", "1e16", "1e30", "1e308", "1000000.5", "(-1e16)"),
    ("5e-324", "1e-320", "1e-44", "1e-30", "1e-9", "0.1", "1e30"),
    ("1e999", "(-1e999)", "(1e999 - 1e999)", "1e308", "0.0"),
)
# Closed under the operators that `_Decoder` uses, so that whatever it computes is a token.
NUMERALS = ("0", "1", "-1", "0.0", "-0.0", "1.0", "-1.0", "True", "False")
PAST_MASKS = ("j <= i", "j <= i", "j < i")
ALL_MASKS = (*PAST_MASKS, "j > i", "True")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
TWINS = {
    "0": ("0.0", "False", "1e-7"),
    "1": ("1.0", "True", "(1 + 1e-7)", '{"b": 1}[tokens(i)]'),
    "2": ("2.0", "(2^53)"),
    "0.0": ("(-0.0)", "0", "5e-324"),
    "1.0": ("1", "True"),
    "True": ("1", '{"b": True}[tokens(i)]'),
    "False": ("0", '{"a": False}[tokens(i)]'),
    "1e9": ("1000000000.5",),
    "1e16": ("(1e16 + 2)",),
    "1e308": ("1e999",),
    "1e999": ("1e308",),
    "9007199254740992.0": ("(2^53)", "(2^53 + 1)"),
}


def random_edge_program(rng, finite=False):
    """Its last sequence is its output. A `finite` one neither counts nor reads the position, so automata decide it."""
    return _Numbers(rng, finite).program()


def random_edge_decoder(rng, finite=False):
    """Its next token is a number of any type, which is a token by how it prints, or the halt token "E"."""
    return _Decoder(rng, finite).program()


def random_pair(rng):
    """Two finite programs, or two decoders, that differ in one constant or in one missing key, if at all."""
    source = rng.choice([random_edge_program, random_edge_program, random_edge_decoder])(rng, finite=True)
    heading, _, body = source.partition("\n")
    edits = [
        (match.span(), rng.choice(TWINS[match[0]]))
        for match in re.finditer(r'(?<![\w."^-])[\w.]+(?![\w."^-])', body)
        if match[0] in TWINS
    ]
    edits = [edit for edit in edits if "@next" not in body or edit[1].strip("()") in NUMERALS]
    edits += [(match.span(), "") for match in re.finditer(r'"a": [^,}]*, ', body)]
    (start, end), text = rng.choice(edits or [((0, 0), "")])
    return rng.sample([source, f"{heading}\n{body[:start]}{text}{body[end:]}"], 2)


class _Numbers:
    letters = ("a", "b")
    masks = ALL_MASKS

    def __init__(self, rng, finite):
        self.rng, self.finite = rng, finite
        self.theme = rng.choice(THEMES)
        self.lines = []

    def pick(self, *choices):
        """Calls one of the (weight, function) choices."""
        weights, functions = zip(*choices)
        return self.rng.choices(functions, weights)[0]()

    def constant(self):
        return self.rng.choice(self.theme if self.rng.random() < 0.6 else PLAIN)

    def letter_test(self, at):
        return f"(tokens({at}) == {json.dumps(self.rng.choice(self.letters))})"

    def test(self, at):
        return self.pick(
            (3, lambda: self.letter_test(at)),
            (2, lambda: f"({self.leaf(at)} {self.rng.choice(COMPARISONS)} {self.constant()})"),
        )

    def lookup(self, at):
        """Now and then a key is missing, which is a fault."""
        keys = self.letters[: -1 if self.rng.random() < 0.1 else None]
        return "{" + ", ".join(f'"{key}": {self.constant()}' for key in keys) + f"}}[tokens({at})]"

    def named(self, at):
        last = len(self.lines) - 1
        return f"x{self.rng.choice([last, self.rng.randint(0, last)])}({at})"

    def leaf(self, at):
        return self.pick(
            (6 * bool(self.lines), lambda: self.named(at)),
            (2, lambda: self.lookup(at)),
            (1, lambda: f"({self.constant()} if {self.letter_test(at)} else {self.constant()})"),
            (0.5 * (not self.finite), lambda: at),
        )

    def step(self, value, at):
        """One operator more around the value."""
        rng = self.rng
        other = rng.choice([self.constant, self.constant, lambda: self.leaf(at)])()
        there, back = rng.choice(["+-", "*/", "/*"])
        return self.pick(
            (4, lambda: "({1} {0} {2})".format(rng.choice(["+", "-", "*", "*", "/"]), *rng.sample([value, other], 2))),
            (1, lambda: f"({value} {rng.choice(['//', '%'])} {other})"),
            (2, lambda: f"(({value} {there} {other}) {back} {other})"),
            (
                2,
                lambda: rng.choice(["({} * 1)", "({} / 1)", "(0 + {})", "(-{})", "({} ^ 2)", "round({})"]).format(
                    value
                ),
            ),
            (2, lambda: "{}({}, {})".format(rng.choice(["min", "max"]), *rng.sample([value, other], 2))),
            (2, lambda: f"({value} if {self.test(at)} else {other})"),
            (1, lambda: f"({other} / {value} if {value} != 0 else {self.constant()})"),
        )

    def head(self, word):
        compared = f"({self.leaf('j')} {self.rng.choice(COMPARISONS)} {self.leaf('i')})"
        score = self.rng.choice(["", "", "", f", {self.test('j')}", f", {compared}", f", not {compared}"])
        return f"{word} [{self.rng.choice(self.masks)}{score}]"

    def summand(self):
        return self.pick(
            (5, lambda: self.leaf("j")),
            (1, lambda: self.letter_test("j")),
            (1, lambda: self.leaf("i")),
            (2, lambda: self.step(self.leaf("j"), self.rng.choice("ij"))),
        )

    def fetch(self):
        words = ["leftmost", "rightmost"] if self.finite else ["leftmost", "rightmost", "max", "min"]
        return f"{self.head(self.rng.choice(words))} {self.summand()} : {self.constant()}"

    def capped_count(self):
        """Finite, but with too many values for a table of two such."""
        cap, offset = self.rng.choice([(700, 0), (100, 50), (300, 2), (5, 1)])
        return f"min(count [j <= i] {self.letter_test('j')}, {cap}) - {offset}"

    def attention(self):
        counts = not self.finite
        return self.pick(
            (4, self.fetch),
            (2 * counts, lambda: f"{self.head('count')} {self.letter_test('j')}"),
            (counts, self.capped_count),
            (2 * counts, lambda: f"{self.head(self.rng.choice(['sum', 'mean', 'mean']))} {self.summand()}"),
            (counts, lambda: f"mean [j <= i] indicator({self.letter_test('j')})"),
        )

    def body(self):
        for _ in range(self.rng.choice([1, 1, 2])):
            self.lines.append(f"x{len(self.lines)}(i) := {self.attention()}")
        value = f"x{len(self.lines) - 1}(i)"
        for _ in range(self.rng.choice([0, 1, 1, 2])):
            value = self.step(value, "i")
        return value

    def program(self):
        value = self.body()
        observers = ["{}"] * 5 + ['"%s" % {}', '"%.1f" % {}', "({} + 2^53) % 2", "{} * 3^35 % 2", "{0} == {0}"]
        observers += [f"{{}} {self.rng.choice(COMPARISONS)} {self.constant()}"] * 3
        observers.append('"none" if (leftmost [True] Q_a(j) : False) else {}')
        output = f"y(i) := {self.rng.choice(observers).format(value)}"
        return "\n".join(['@alphabet "a", "b"', *self.lines, output, ""])


class _Decoder(_Numbers):
    letters = ("0", "1", "1.0", "True")
    masks = PAST_MASKS

    def constant(self):
        return f"({self.rng.choice(NUMERALS)})"

    def leaf(self, at):
        return self.pick(
            (6 * bool(self.lines), lambda: self.named(at)),
            (3, lambda: f"({self.constant()} if {self.letter_test(at)} else {self.constant()})"),
            (1, lambda: self.letter_test(at)),
        )

    def step(self, value, at):
        rng = self.rng
        other = rng.choice([self.constant, lambda: self.leaf(at)])()
        return self.pick(
            (2, lambda: "({} * {})".format(*rng.sample([value, other], 2))),
            (
                3,
                lambda: rng.choice(["(1 * {})", "({} / 1)", "({} + 0)", "(-{})", "({} ^ 1)", "round({})"]).format(
                    value
                ),
            ),
            (2, lambda: "{}({}, {})".format(rng.choice(["min", "max"]), *rng.sample([value, other], 2))),
            (2, lambda: f"({value} if {self.test(at)} else {other})"),
        )

    def attention(self):
        counts = not self.finite
        return self.pick(
            (4, self.fetch),
            (counts, lambda: f"{self.head('count')} {self.letter_test('j')} > 1"),
            (counts, lambda: f"min(sum [{self.rng.choice(['j == i - 1', 'j <= i'])}] {self.letter_test('j')}, 1)"),
        )

    def program(self):
        value, halts = self.body(), self.rng.random() < 0.4
        symbols = [self.rng.choice([numeral, f'"{numeral}"']) for numeral in NUMERALS]
        step = f'"E" if {self.test("i")} else {value}' if halts else value
        lines = [f'@alphabet [{", ".join(symbols)}, "E"]', *self.lines, f"step(i) := {step}"]
        lines += [f"verdict(i) := {self.test('i')}", "@next step", "@output verdict", '@halt "E"' if halts else "", ""]
        return "\n".join(lines)
