import json

import pytest
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Error, Keyword, Name, String

from rasp.pictures.lexer import RaspLexer
from tests.pictures.samples import ROOT


def test_it_is_registered():
    assert type(get_lexer_for_filename("dyck1.rasp")) is type(get_lexer_by_name("rasp")) is RaspLexer


@pytest.mark.parametrize(
    ("source", "piece", "kind"),
    [
        ("n(i) := #[j <= i] a(j)", "#", Keyword),
        ("n(i) := 1 + #[j ≤ i] a(j)", "#", Keyword),
        ("n(i) := #[(j <= i)] a(j)", "#", Keyword),
        ("n = 1 #[j <= i] a note", "#[j <= i] a note", Comment.Single),
        ("n(i) := # [see below]", "# [see below]", Comment.Single),
        ('n = "#[j <= i]"', '"#[j <= i]"', String.Double),
        ("n(i) := count j [j < i] a(j)", "count", Keyword),
        ("n(i) := #[True by t[x(j)]] a(j)", "by", Keyword),
        ("x = 1\nby = [2]", "by", Name),
        ("""x = '"' # it's""", """'"'""", String.Double),
        ("count = 3", "count", Name),
        ("n(i) ≔ ▶[j < i] a(j) : ⊥", "▶", Keyword),
        ("def twice(x) { return x }", "twice", Name.Function),
        ("set example [1]", "set example", Keyword),
    ],
)
def test_words_are_coloured_by_where_they_stand(source, piece, kind):
    assert (kind, piece) in RaspLexer().get_tokens(source)


def test_every_program_is_lexed_whole():
    texts = [
        path.read_text(encoding="utf-8") for top in ("examples", "stdlib") for path in (ROOT / top).rglob("*.rasp")
    ]
    cases = (ROOT / "tests/cases/notation.jsonl").read_text(encoding="utf-8").splitlines()
    for text in [*texts, *(json.loads(case)["source"] for case in cases), 'half = "open $ `']:
        _, kinds, pieces = zip(*RaspLexer().get_tokens_unprocessed(text))
        assert "".join(pieces) == text and Error not in kinds
