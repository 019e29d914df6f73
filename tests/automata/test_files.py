import json
import random
import subprocess

import pytest
from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

from rasp import RaspError, automaton, load_automaton, regex
from tests.support.extras import require_program
from tests.support.languages import words_up_to

ENDS_IN_AB = regex(".*ab", "ab").to_dfa()


def jflap(*moves, kind="fa", wrapped=True):
    body = '<state id="0" name="q0"><x>1.0</x><initial/></state>&#13;\n<state id="1"/><state id="2"><final/></state>'
    body += "".join(f"<transition><from>{p}</from><to>{q}</to><read>{read}</read></transition>" for p, read, q in moves)
    body = f"<automaton>{body}</automaton>" if wrapped else body
    return f'<?xml version="1.0" encoding="UTF-8"?><!--JFLAP-->\n<structure><type>{kind}</type>{body}</structure>'


def dot(label, more=""):
    return f'digraph {{ s [shape=point]; s -> p; q [shape=doublecircle]; p -> q [label="{label}"]; {more} }}'


FILES = {
    "words.jff": jflap((0, "a", 0), (0, "b", 0), (0, "", 1), (1, "ab", 2)),
    "old.jff": jflap((0, "[a-b]", 0), (0, "a", 1), (1, " b ", 2), wrapped=False),
    "nfa.json": json.dumps(
        {
            "input_symbols": ["a", "b"],
            "transitions": {"p": {"a": ["p", "q"], "b": ["p"]}, "q": {"b": "r"}, "r": {"": ["s"]}},
            "initial_state": "p",
            "final_states": ["s"],
        }
    ),
    "defaults.gv": """// by hand
        digraph { node [shape=doublecircle]; r, s; node [shape=circle]
        "" [shape=none]; "" -> p; p:n -> "p" [label="a,b"]; p -> q [color=red; label="'a'"]
        subgraph inner { edge [label=<<i>b</i>>]; q -> r } r -> s [label="&epsilon;"] }""",
    "lists.dot": r"""digraph G { start -> 0; 0 -> 0 [label="a\nb"]; 0 -> {1 3} [label="$a$"]
        2 -> 1 [label=b, dir=back]; 2, 4 [peripheries=2]; 0 -> 2 [style=invis] }""",
    "any.dot": """digraph { i [style=invis, label=""]; i -> p; p -> p [label="Σ"]
        { node [shape=doublecircle] r } p -> q [label=a]; q -> r [label=b] }""",
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(name, tmp_path):
    (tmp_path / name).write_text(f"\n{FILES[name]}\n\n", encoding="utf-8-sig", newline="\r\n")
    assert load_automaton(tmp_path / name) == automaton(FILES[name]) == ENDS_IN_AB


def test_random_nfas_against_automata_lib():
    rng, words = random.Random(0), words_up_to("ab", 4)
    for _ in range(30):
        rows = {p: {token: set(rng.sample(range(5), rng.randrange(3))) for token in ("a", "b", "")} for p in range(5)}
        theirs = NFA(states=set(rows), input_symbols=set("ab"), transitions=rows, initial_state=0, final_states={4})
        ours = automaton(theirs)
        assert list(map(ours.accepts, words)) == list(map(theirs.accepts_input, words))
        assert automaton(DFA.from_nfa(theirs, retain_names=True, minify=False)) == ours


@pytest.mark.parametrize(
    "tokens",
    ["ab", "ba", "(),", '" ,', "ελΣ", "\\\n&", "/:|!-", ["a/b", "</s>", '"x"', "eps", "a b", "\\lambda"]],
    ids=str,
)
def test_our_own_dot_is_read_back(tokens):
    for pattern in ("Σ^*", f"({''.join(map(quoted_character, tokens[0]))} Σ)^*", "∅"):
        dfa = regex(pattern, tokens, syntax="textbook").to_dfa()
        assert automaton(dfa.to_dot()) == dfa


def quoted_character(character):
    return '\\"' if character == '"' else f'"{character}"'


@pytest.mark.parametrize("tokens", [[f"token{number}" for number in range(2500)], ["é" * 9000]], ids=["many", "long"])
def test_graphviz_takes_long_labels(tokens):
    require_program("dot")
    dfa = regex("Σ^*", tokens, syntax="textbook").to_dfa()
    assert subprocess.run(["dot", "-Tsvg"], input=dfa.to_dot().encode(), capture_output=True).returncode == 0


def test_a_drawing_that_graphviz_has_laid_out():
    require_program("dot")
    assert automaton(subprocess.check_output(["dot", "-Tdot"], input=ENDS_IN_AB.to_dot(), text=True)) == ENDS_IN_AB


def test_only_the_first_visit_to_the_start_of_mona_reads_nothing():
    text = "digraph MONA_DFA { 1 [shape=doublecircle]; init -> 0; 0 -> 1 [label=X]; 1 -> 0 [label=X] }"
    assert automaton(text) == regex("(..)*", "01").to_dfa()


def test_an_alphabet_settles_what_is_ambiguous():
    assert automaton(jflap((0, "a, b", 2)), alphabet="ab") == regex(".", "ab").to_dfa()
    assert automaton(jflap((0, "a,b", 2)), alphabet="ab,").shortest_word() == ["a", ",", "b"]
    assert automaton(jflap((0, "push", 2)), alphabet=["push", "pop"]).shortest_word() == ["push"]
    assert automaton(dot("a/b"), alphabet=["a/b"]).shortest_word() == ["a/b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (jflap(kind="pda"), "pushdown automaton"),
        (jflap(kind="mealy"), "transducer"),
        (jflap((0, "a,b", 2)), "looks like a list"),
        (jflap((0, "a", 7)), "state `7`"),
        (jflap()[:-5], "not valid XML"),
        (dot("a, Z / AZ"), "pushdown automaton"),
        (dot("ε,ε→$"), "pushdown automaton"),
        (dot("a/0, b/1"), "is a transducer"),
        (dot("a & !b"), "formula"),
        (dot("a-z"), "class"),
        (dot("0,1,...,9"), "class"),
        (dot("a or b"), "formula"),
        (dot("a", "q -> p"), "q -> p has no label"),
        (dot("a") + " }", "not valid DOT"),
        (dot("a", "{" * 9 + "}" * 9), "deep"),
        ("digraph { p -> q [label=a] }", "no start state"),
        ("graph { p -- q }", "undirected"),
        ('{"stack_symbols": []}', "pushdown automaton"),
        ('{"transitions": {"p": {"a": "p", "a": "q"}}}', "`a` twice"),
        (" ", "empty"),
        ("// a comment\n{}", "not valid JSON"),
    ],
    ids=lambda text: text[-20:],
)
def test_refusals(text, cause, tmp_path):
    (tmp_path / "f").write_text(text, encoding="utf-8")
    with pytest.raises(RaspError, match=cause):
        load_automaton(tmp_path / "f")


def drawn(statements):
    return automaton(f"digraph {{ s [shape=point]; s -> p; q -> q [label=a]; {statements} }}")


@pytest.mark.parametrize("label", ["Σ - a", "Σ*", "a*", "not a", "a;b", "(a, b)"])
def test_a_label_that_describes_tokens_is_not_one(label):
    with pytest.raises(RaspError, match="looks like a formula"):
        drawn(f'q [shape=doublecircle]; p -> q [label="{label}"]')


def test_other_marks_of_empty_moves_and_of_accepting_states():
    for label in ("ɛ", "𝜀", "<eps>"):
        assert drawn(f'q [style="state, accepting"]; p -> q [label="{label}"]').accepts("a")
    with pytest.warns(UserWarning, match="no state accepts"):
        drawn("q [color=green]; p -> q [label=a]")
    with pytest.raises(RaspError, match="no label"):
        drawn("start [shape=doublecircle]; start -> q")


@pytest.mark.parametrize(("target", "message"), [("p, q", "no state `p, q`"), ([["q", "x"]], "transducer")])
def test_a_target_that_is_no_state_is_not_a_dead_end(target, message):
    moves = {"p": {"a": target}, "q": {}}
    with pytest.raises(RaspError, match=message):
        automaton({"input_symbols": ["a"], "transitions": moves, "initial_state": "p", "final_states": ["q"]})


def test_a_mistyped_target_gets_a_warning_and_still_loads():
    fields = {"input_symbols": ["a", "b"], "initial_state": "p", "final_states": ["q"]}
    with pytest.warns(UserWarning, match="`pp` has no transitions") as caught:
        assert automaton({**fields, "transitions": {"p": {"a": "q", "b": "pp"}}}) == regex("a", "ab").to_dfa()
        automaton({**fields, "transitions": {"p": {"a": "q", "b": "dead"}, "dead": {}}})
    assert len(caught) == 1
