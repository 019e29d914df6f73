"""`rasp lsp`, as an editor meets it."""

import asyncio
import sys
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from rasp.shell.cli import main
from tests.editor.client import Editor, ends, types

# It builds at once. Running it takes hundreds of attentions over four million pairs each.
ENDLESS_HOVER = (
    'set example "ab" * 1000\nx = indices\n'
    "for k in range(600) { x(i) := count [True] ((x(j) * i + x(i) * j) % 7 < (i * j) % 5) }\nx\n"
)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my programs é")
    (folder / "numpy.py").write_text("raise SystemExit('a file of the folder being edited was run')")
    capabilities = types.ClientCapabilities(
        types.WorkspaceClientCapabilities(did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(True)),
        types.TextDocumentClientCapabilities(
            hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown])
        ),
    )
    editor = Editor(folder, "--stdio", capabilities=capabilities)
    yield editor
    assert editor.quit() == 0


def test_errors_come_with_hints_and_go_when_mended(shared):
    shared.open("a.rasp", "x = tokenz\ny = -2 ^ 2\nz = (1 +\n")
    unknown, unclosed, warning = shared.problems("a.rasp")
    assert unknown.message == "`tokenz` is not defined\nhint: did you mean `tokens`?"
    assert ends(unknown.range) == (0, 4, 0, 10)
    assert [problem.severity for problem in (unknown, unclosed, warning)] == [1, 1, 2]
    shared.type("a.rasp", "x = tokens")
    assert shared.problems("a.rasp") == []
    shared.close("a.rasp")
    assert not shared.wait(shared.published[shared.uri("a.rasp")].get).diagnostics
    assert shared.hover("a.rasp", 0, 0) is None


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "marked"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def test_columns_count_utf16_units_with_any_line_end(shared, mark, end):
    text = mark + end.join(['s = "😀"; t = u', "# \u2028 and \f end no line", 'x = "😀😀" + s + v'])
    shared.open("b.rasp", text)
    first = 14 + len(mark)
    assert [ends(problem.range) for problem in shared.problems("b.rasp")] == [(0, first, 0, first + 1), (2, 17, 2, 18)]
    assert ends(shared.hover("b.rasp", 2, 13).range) == (2, 13, 2, 14)
    assert ends(shared.definition("b.rasp", 2, 13).range) == (0, len(mark), 0, len(mark) + 1)
    assert ends(shared.completions("b.rasp", 2, 18)["s"].text_edit.range) == (2, 17, 2, 18)
    shared.close("b.rasp")


def test_a_hover_keeps_the_programs_text_as_text(shared):
    shared.open("c.rasp", 'set example "a`b"\n# ![x](y) <b>\nn(i) := "```" if Q_a(i) else "-"')
    assert shared.hover("c.rasp", 2, 0).contents.value.split("\n\n") == [
        "```text\nn: sequence of strings\n```",
        "depth 0; brasp; causal",
        "````text\ntokens    a  `  b\nn       ```  -  -\n````",
        r"!\[x](y) \<b>",
    ]


def test_a_loaded_file_is_read_from_its_buffer_while_it_is_open(shared):
    (shared.folder / "lib").mkdir()
    (shared.folder / "lib/parts.rasp").write_text("old = tokens")
    shared.open("lib/main.rasp", 'load "parts"\ny = new')
    assert "`new` is not defined" in shared.problems("lib/main.rasp")[0].message

    shared.open("lib/parts.rasp", "\n\nnew = indices")
    shared.problems("lib/main.rasp", until=lambda found: not found)
    place = shared.definition("lib/main.rasp", 1, 5)
    assert (place.uri, ends(place.range)) == (shared.uri("lib/parts.rasp"), (2, 0, 2, 3))

    shared.type("lib/parts.rasp", "\nnew = 1 + oops")
    (problem,) = shared.problems("lib/main.rasp", until=bool)
    assert problem.range.start.line == 0 and "(in parts.rasp, line 2)" in problem.message
    assert ends(problem.related_information[0].location.range) == (1, 10, 1, 14)

    shared.close("lib/parts.rasp")
    shared.problems("lib/main.rasp", until=lambda found: found and "`new` is not defined" in found[0].message)

    assert [item.method for item in shared.registered] == [types.WORKSPACE_DID_CHANGE_WATCHED_FILES]
    (shared.folder / "lib/parts.rasp").write_text("new = tokens")
    event = types.FileEvent(shared.uri("lib/parts.rasp"), types.FileChangeType.Changed)
    shared.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    shared.problems("lib/main.rasp", until=lambda found: not found)
    shared.close("lib/main.rasp")


def test_definitions_lead_into_the_files_of_the_library(shared):
    shared.open("untitled:Untitled-1", 'load "temporal"\ny = since(Q_a, Q_b) and length > 1')
    for character, name in ((5, "since"), (25, "length")):
        place = shared.definition("untitled:Untitled-1", 1, character)
        line, start, _, end = ends(place.range)
        assert Path(unquote(urlparse(place.uri).path)).read_text("utf-8").split("\n")[line][start:end] == name
    shared.close("untitled:Untitled-1")


def colours(shared, name, text):
    shared.open(name, text)
    params = types.SemanticTokensParams(shared.document(name))
    data = shared.wait(lambda: shared.client.text_document_semantic_tokens_full_async(params)).data
    names = shared.abilities.semantic_tokens_provider.legend.token_types
    return [(*data[at : at + 3], names[data[at + 3]]) for at in range(0, len(data), 5)]


def test_colours(shared):
    assert [token[-1] for token in colours(shared, "f.cr", 'n = # "a" // b')] == [
        "function",
        "keyword",
        "string",
        "comment",
    ]
    assert colours(shared, "f.rasp", 's = "😀" # note\r\nn(i) := #[j <= i] Q_a(j)')[1:6] == [
        (0, 2, 4, "string"),
        (0, 5, 6, "comment"),
        (1, 0, 1, "function"),
        (0, 5, 2, "operator"),
        (0, 3, 1, "keyword"),
    ]


def test_a_quotation_mark_offers_only_files(shared):
    shared.open("d.rasp", 'x = "a"\nload "')
    assert "temporal" in shared.completions("d.rasp", 1, 6, '"')
    assert shared.completions("d.rasp", 0, 7, '"') == {}
    shared.close("d.rasp")


def test_the_language_of_an_unnamed_text_says_that_it_is_cr(shared):
    shared.open("untitled:Untitled-2", 'n = # "a"\nok = n > m', "crasp")
    assert [ends(problem.range) for problem in shared.problems("untitled:Untitled-2")] == [(1, 9, 1, 10)]


def test_endless_work_holds_back_no_other_file_and_is_dropped_at_the_next_edit(shared):
    shared.open("slow.rasp", ENDLESS_HOVER)
    assert shared.problems("slow.rasp") == []
    params = types.HoverParams(shared.document("slow.rasp"), types.Position(3, 0))
    endless = shared.client.text_document_hover(params)
    shared.open("quick.rasp", "x = 7")
    assert "7" in shared.hover("quick.rasp", 0, 0).contents.value
    assert not endless.done()
    shared.type("slow.rasp", "x = y")
    assert len(shared.problems("slow.rasp")) == 1
    assert shared.wait(lambda: asyncio.wrap_future(endless)) is None


def test_a_check_past_the_time_limit_is_a_warning_and_a_closed_pipe_ends_the_server(tmp_path):
    editor = Editor(tmp_path, "--time-limit", "0.1")
    editor.open("runaway.rasp", "for a in range(2000) { for b in range(2000) { c = a } }")
    (problem,) = editor.problems("runaway.rasp")
    assert problem.severity == 2 and problem.message.startswith("not checked: this takes longer than the editor's")
    assert editor.quit(politely=False) == 0


def test_without_pygls_the_command_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygls", None)
    assert main(["lsp"]) == 2
    assert '".[editor]"' in capsys.readouterr().err
