"""From a minimal automaton to the text of a program, in the weakest form that holds its language.

Several constructions may give a program of that form. All are tried, and the shallowest and shortest is kept.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from rasp.automata import Dfa
from rasp.automata.classes import Classification, classify
from rasp.automata.tables import Undecided
from rasp.errors import RaspError, Source
from rasp.graph.built import Built
from rasp.graph.nodes import Node
from rasp.synthesis.cascade import Cascade, Form, Limits, Rounding
from rasp.synthesis.counting import counting
from rasp.synthesis.doubling import doubling
from rasp.synthesis.draft import Draft
from rasp.synthesis.factors import factors, side_by_side
from rasp.synthesis.knowledge import Knowledge, TooLarge
from rasp.synthesis.listing import listing
from rasp.synthesis.machine import Recogniser, recogniser_of
from rasp.synthesis.signals import letter_signal
from rasp.synthesis.verdicts import verdict
from rasp.synthesis.wording import Wording

MAX_STATES = 2_000

# One more attention of depth must save this much reading, in tests.
_DEPTH_PRICE = 10
_STATES_LISTED = 24

_HEADINGS = {
    Form.STAR_FREE: "This language is star-free, so hard attention recognises it with no position encoding.",
    Form.AC0: "This language is in AC0 and not star-free: it needs the position modulo a constant.",
    Form.SOLVABLE: "This language is solvable and not in AC0: it needs counts modulo constants.",
}
_DIALECTS = {Form.STAR_FREE: ("brasp",), Form.AC0: ("brasp", "periodic"), Form.SOLVABLE: ("rasp",)}


def recogniser_source(dfa: Dfa, dialect: str | None, max_len: int | None) -> str:
    if len(dfa) > MAX_STATES:
        raise RaspError(f"a program is made for at most {MAX_STATES:,} states, and this automaton has {len(dfa):,}")
    found = classify(dfa)
    if dialect in ("brasp", "crasp"):
        _require(found, dialect)
    try:
        if dialect == "crasp":
            return _counting_source(dfa)
        if form := next((form for form in Form if getattr(found, form.name.lower())), None):
            return _cascade_source(dfa, form, found.r_trivial)
        why = f"the language has no program of constant depth, unless TC0 = NC1: {found.reason('solvable')}"
        heading = "This language is NC1-complete, so the depth grows with the logarithm of the longest word."
    except (TooLarge, Undecided) as error:
        if dialect in ("brasp", "crasp"):
            raise RaspError(f"the language is too large for a {dialect} program: {error.message}") from None
        why = f"no program of constant depth was found: {error.message}"
        heading = "No program of constant depth was found. The depth grows with the logarithm of the longest word."
    if max_len is None:
        raise RaspError(why, hint="state a max_len, for a program whose depth is the logarithm of that")
    return _doubling_source(dfa, max_len, heading)


def _require(found: Classification, dialect: str) -> None:
    name = "crasp" if dialect == "crasp" else "star_free"
    if not getattr(found, name):
        hint = "leave out the dialect, for the weakest form that holds the language"
        raise RaspError(f"the language has no {dialect} program: {found.reason(name)}", hint=hint)


def _counting_source(dfa: Dfa) -> str:
    draft, recogniser = Draft(), recogniser_of(dfa)
    knowledge = counting(draft, letter_signal(draft, recogniser.tokens), recogniser.machine, counters=True)
    output = verdict(draft, recogniser, knowledge, fetches=False)
    heading = "This language is in C-RASP, so attention that only counts recognises it."
    return listing(draft, output, [heading, *_legend(draft, output, recogniser)], _directives(draft, dfa, "crasp"))


def _cascade_source(dfa: Dfa, form: Form, r_trivial: bool) -> str:
    recogniser = recogniser_of(dfa)
    draft, output = min(
        _candidates(recogniser, form, r_trivial),
        key=lambda made: _DEPTH_PRICE * made[0].depth(made[1]) + made[0].size(made[1]),
    )
    heading = [_HEADINGS[form], *_legend(draft, output, recogniser)]
    return listing(draft, output, heading, _directives(draft, dfa, *_DIALECTS[form]))


def _candidates(recogniser: Recogniser, form: Form, r_trivial: bool) -> list[tuple[Draft, Node]]:
    """At least one, or else the first limit that was passed is raised."""
    machine, limits = recogniser.machine, Limits(form)
    made: list[tuple[Draft, Node]] = []
    errors: list[TooLarge] = []
    if r_trivial:
        with suppress(TooLarge):
            draft = Draft()
            knowledge = counting(draft, letter_signal(draft, recogniser.tokens), machine, counters=False)
            made.append((draft, verdict(draft, recogniser, knowledge, fetches=True)))
            limits = limits.to_beat(draft.depth(made[-1][1]), len(knowledge))
    for parts in filter(None, (factors(machine) if split else [machine] for split in (False, True))):
        for rounding in Rounding:
            draft = Draft()
            letter = letter_signal(draft, recogniser.tokens)
            try:
                cascades = [
                    Cascade(draft, letter, part, rounding, replace(limits, may_hint=part is machine)) for part in parts
                ]
                known = [cascade.knowledge for cascade in cascades]
                knowledge = side_by_side(machine, known, limits.situations) if len(parts) > 1 else known[0]
                made.append((draft, verdict(draft, recogniser, knowledge, fetches=True)))
            except TooLarge as error:
                errors.append(error)
                break
            limits = limits.to_beat(draft.depth(made[-1][1]), max(cascade.most_situations for cascade in cascades))
            if not any(cascade.can_round for cascade in cascades):
                break
    if not made:
        raise errors[0]
    return made


def _doubling_source(dfa: Dfa, max_len: int, heading: str) -> str:
    draft = Draft()
    output, follows_states = doubling(draft, dfa, max_len)
    points = "The tokens' effects on a few points tell all that their effects on the states do, so it follows those."
    legend = "States are numbered as in the minimal automaton." if follows_states else points
    return listing(draft, output, [heading, legend], _directives(draft, dfa, "rasp", max_len=max_len))


def _directives(draft: Draft, dfa: Dfa, dialect: str, *options: str, max_len: int | None = None) -> Built:
    source = Source("<synthesized>", "")
    return Built(
        draft.graph, source, alphabet=dfa.alphabet, dialect=dialect, options=frozenset(options), max_len=max_len
    )


def _legend(draft: Draft, output: Node, recogniser: Recogniser) -> list[str]:
    """Says what the states are, if a comment speaks of them."""
    if not draft.mentions("state", output):
        return []
    states = Knowledge.of_states(recogniser.machine)
    wording, listed = Wording(recogniser.tokens), range(1, min(len(states), _STATES_LISTED))
    ways = "".join(f", {state} after {wording.word(states.word_to(state))}" for state in listed)
    more = f", and so on up to {len(states) - 1}" * (len(states) > _STATES_LISTED)
    return [f"Prefixes that can go on in the same ways share a state: 0 at the start{ways}{more}."]
