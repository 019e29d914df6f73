"""From a minimal automaton to the text of a program, in the weakest form that holds its language.

Several constructions may give a program of that form. All are tried, and the shallowest and shortest is kept.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from rasp.automata import Dfa
from rasp.automata.classes import Classification, classify
from rasp.automata.tables import Undecided
from rasp.checker import describe
from rasp.errors import RaspError, Source
from rasp.graph.built import Built
from rasp.graph.nodes import Node
from rasp.synthesis.cascade import Cascade
from rasp.synthesis.counting import counting
from rasp.synthesis.doubling import doubling
from rasp.synthesis.draft import Draft
from rasp.synthesis.factors import factors, side_by_side
from rasp.synthesis.knowledge import Knowledge, TooLarge
from rasp.synthesis.machine import Recogniser, recogniser_of
from rasp.synthesis.memories import Rounding
from rasp.synthesis.signals import letter_signal
from rasp.synthesis.verdicts import verdict
from rasp.synthesis.wording import Wording

MAX_STATES = 2_000

# One more attention of depth must save this much reading, in tests.
_DEPTH_PRICE = 10
_STATES_LISTED = 24

# For each class, from the smallest: the dialect and options of its programs, and what their heading says.
_FORMS = {
    "star_free": (
        "brasp",
        (),
        "This language is star-free, so hard attention recognises it with no position encoding.",
    ),
    "ac0": (
        "brasp",
        ("periodic",),
        "This language is in AC0 and not star-free: it needs the position modulo a constant.",
    ),
    "solvable": ("rasp", (), "This language is solvable and not in AC0: it needs counts modulo constants."),
}


def recogniser_source(dfa: Dfa, dialect: str | None, max_len: int | None) -> str:
    if len(dfa) > MAX_STATES:
        raise RaspError(f"a program is made for at most {MAX_STATES:,} states, and this automaton has {len(dfa):,}")
    found = classify(dfa)
    if dialect in ("brasp", "crasp"):
        _require(found, dialect)
    try:
        if dialect == "crasp":
            return _counting_source(dfa)
        if _may_be_in(found, "solvable"):
            return _cascade_source(dfa, found)
        why = f"the language has no program of constant depth, unless TC0 = NC1: {found.reasons['solvable']}"
        heading = "This language is NC1-complete, so the depth grows with the logarithm of the longest word."
    except TooLarge as error:
        why = f"no program of constant depth was found: {error.message}"
        heading = "No program of constant depth was found. The depth grows with the logarithm of the longest word."
        if dialect in ("brasp", "crasp"):
            raise RaspError(f"the language is too large for a {dialect} program: {error.message}") from None
    if max_len is None:
        raise RaspError(why, hint="state a max_len, for a program whose depth is the logarithm of that")
    return _doubling_source(dfa, max_len, heading)


def _require(found: Classification, dialect: str) -> None:
    name = "crasp" if dialect == "crasp" else "star_free"
    if not getattr(found, name):
        hint = "leave out the dialect, for the weakest form that holds the language"
        raise RaspError(f"the language has no {dialect} program: {found.reasons[name]}", hint=hint)


def _may_be_in(found: Classification, name: str) -> bool:
    with suppress(Undecided):
        return bool(getattr(found, name))
    return True


def _counting_source(dfa: Dfa) -> str:
    draft, recogniser = Draft(), recogniser_of(dfa)
    knowledge = counting(draft, letter_signal(draft, recogniser.tokens), recogniser.machine, counters=True)
    output = verdict(draft, recogniser, knowledge, fetches=False)
    heading = "This language is in C-RASP, so attention that only counts recognises it."
    return _source(draft, output, [heading, *_legend(draft, output, recogniser)], _directives(draft, dfa, "crasp"))


def _cascade_source(dfa: Dfa, found: Classification) -> str:
    recogniser = recogniser_of(dfa)
    best: tuple[tuple[int, float], Draft, Node] | None = None
    for draft, output in _candidates(recogniser, found.r_trivial):
        info = describe(_directives(draft, dfa, "rasp"), output)
        form = len(info.options) if info.dialect == "brasp" else 2
        rank = form, _DEPTH_PRICE * draft.depth(output) + draft.size(output)
        best = best if best and best[0] <= rank else (rank, draft, output)
    assert best
    (form, _), draft, output = best
    dialect, options, heading = list(_FORMS.values())[form]
    return _source(
        draft, output, [heading, *_legend(draft, output, recogniser)], _directives(draft, dfa, dialect, *options)
    )


def _candidates(recogniser: Recogniser, r_trivial: bool) -> Iterator[tuple[Draft, Node]]:
    """At least one, or else the first limit that was passed is raised."""
    machine = recogniser.machine
    errors: list[TooLarge] = []
    made = False
    if r_trivial:
        with suppress(TooLarge):
            draft = Draft()
            knowledge = counting(draft, letter_signal(draft, recogniser.tokens), machine, counters=False)
            yield draft, verdict(draft, recogniser, knowledge, fetches=True)
            made = True
    for parts in filter(None, ([machine], factors(machine))):
        for rounding in Rounding:
            draft = Draft()
            try:
                cascades = list(
                    map(partial(Cascade, draft, letter_signal(draft, recogniser.tokens), rounding=rounding), parts)
                )
                knowledge = cascades[0].knowledge
                if len(parts) > 1:
                    knowledge = side_by_side(machine, [cascade.knowledge for cascade in cascades])
                yield draft, verdict(draft, recogniser, knowledge, fetches=True)
            except TooLarge as error:
                errors.append(error)
                break
            made = True
            if not any(cascade.can_round for cascade in cascades):
                break
    if not made:
        raise errors[0]


def _doubling_source(dfa: Dfa, max_len: int, heading: str) -> str:
    draft = Draft()
    output, follows_states = doubling(draft, dfa, max_len)
    points = "The tokens' effects on a few points tell all that their effects on the states do, so it follows those."
    legend = "States are numbered as in the minimal automaton." if follows_states else points
    return _source(draft, output, [heading, legend], _directives(draft, dfa, "rasp", max_len=max_len))


def _directives(draft: Draft, dfa: Dfa, dialect: str, *options: str, max_len: int | None = None) -> Built:
    source = Source("<synthesized>", "")
    return Built(
        draft.graph, source, alphabet=dfa.alphabet, dialect=dialect, options=frozenset(options), max_len=max_len
    )


def _source(draft: Draft, output: Node, heading: Sequence[str], directives: Built) -> str:
    return draft.source(output, "Whether the word up to i is in the language.", heading, directives)


def _legend(draft: Draft, output: Node, recogniser: Recogniser) -> list[str]:
    """Says what the states are, if a comment speaks of them."""
    if not draft.mentions("state", output):
        return []
    states = Knowledge.of_states(recogniser.machine)
    wording, listed = Wording(recogniser.tokens), range(1, min(len(states), _STATES_LISTED))
    ways = "".join(f", {state} after {wording.word(states.word_to(state))}" for state in listed)
    more = f", and so on up to {len(states) - 1}" * (len(states) > _STATES_LISTED)
    return [f"Prefixes that can go on in the same ways share a state: 0 at the start{ways}{more}."]
