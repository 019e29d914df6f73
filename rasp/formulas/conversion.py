"""Which programs have formulas, and the text of one."""

from __future__ import annotations

from rasp.alphabets import Alphabet, choose_alphabet
from rasp.checker import describe, gives_verdict, one_pass, require_dialect
from rasp.errors import RaspError
from rasp.formulas.notations import FirstOrder, Temporal
from rasp.formulas.temporal import Formula, directions
from rasp.formulas.translation import verdict_formula
from rasp.graph.built import Built
from rasp.words import Atom


def to_ltl(built: Built, *, output: str | None = None, alphabet: Alphabet | None = None) -> str:
    """A formula that holds at the last position of just the words that the program accepts.

    It gives the same verdict where `ltl` is left to choose the position, as it is for a file.
    """
    binding = one_pass(built, output)
    info = describe(built, binding.node)
    if info.dialect == "brasp" and "periodic" in info.options:
        message = f"`{binding.name}` needs the option periodic, and temporal logic has no remainder of a position"
        raise RaspError(message, binding.origin, "first-order logic has: use `to_logic`, or `--to logic`")
    formula, tokens = _verdict(built, output, alphabet)
    notation, ways = Temporal(tokens), directions(formula)
    # `ltl` reads a formula at the last position only if it has a temporal operator, and all of them look back.
    if ways == {-1}:
        return notation.text((formula, ""))
    operand = notation.operand(formula, "")
    return notation.text("F(", *operand, " & !X true)") if ways else notation.text(*operand, " & O true")


def to_logic(built: Built, *, output: str | None = None, alphabet: Alphabet | None = None) -> str:
    """A sentence in three variables that is true of just the words that the program accepts."""
    formula, tokens = _verdict(built, output, alphabet)
    notation = FirstOrder(tokens)
    return notation.text("exists x. (forall y. y <= x) and ", *notation.operand(formula, "x"))


def _verdict(built: Built, output: str | None, alphabet: Alphabet | None) -> tuple[Formula, tuple[Atom, ...]]:
    binding = one_pass(built, output)
    try:
        require_dialect(built, binding.node, "brasp", ("periodic",))
    except RaspError as error:
        hint = "if its language is regular, `synthesize` may find a brasp program for it"
        raise RaspError(f"only a brasp program has a formula: {error.message}", error.origin, hint) from None
    if not gives_verdict(built, binding.node):
        raise RaspError(f"`{binding.name}` is not Boolean, so it recognises no language", binding.origin)
    tokens = choose_alphabet(built.alphabet, alphabet, "the program")
    return verdict_formula(built, binding.node, tokens), tokens
