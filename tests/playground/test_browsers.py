"""The built page as a visitor meets it, in headless Chromium and Firefox."""

from urllib.parse import parse_qs, urlsplit

import pytest

import rasp
from tests.playground import visitor
from tests.playground.built import ROOT, require_site
from tests.support.extras import require_file

SITE = require_site()
Keys = visitor.webdriver.Keys
DYCK = (ROOT / "examples/dyck1.rasp").read_text("utf-8")
# Every pair of positions is tested at each step, so this would take days.
ENDLESS = {
    "program": '@alphabet "a", "b"\ny(i) := "a" if count [j <= i] ((i * j + j) % 7 == i % 3) > 0 else "b"\n@next y',
    "word": "a" * 2000,
    "steps": "190000",
}
MARKUP = "</script></textarea><img src=x onerror=document.title=1><b id=injected>"
# Tests that are slow run in Chromium alone.
in_one_browser = pytest.mark.parametrize("page", [visitor.chromium], ids=["chromium"], indirect=True)


@pytest.fixture(scope="module", params=[visitor.chromium, visitor.firefox], ids=["chromium", "firefox"])
def page(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with visitor.serving(SITE) as server, request.param(downloads) as driver:
        page = visitor.Visitor(driver, server, downloads)
        driver.get(server.address)
        page.settle()
        page.first_sight = page.program(), page.answers()
        yield page


def test_a_first_visit_shows_a_result_and_finds_every_file(page):
    assert page.first_sight == (DYCK, ["accept", "accept"])
    assert {status for path, status in page.server.requests if path.startswith("/playground/")} <= {200, 304}
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert loaded and all(name.startswith(page.server.address) for name in loaded)


def test_the_trace_and_the_weights_follow_the_typing(page):
    page.open(program=DYCK, word="(()")
    assert page.answers() == ["reject", "reject"]
    page.type("#word", ")")
    page.settle()
    assert page.trace() == {
        "i": "0 1 2 3",
        "tokens": "( ( ) )",
        "depth": "1 2 1 0",
        "dyck": "F F F T",
        "the weights": "F F F T",
    }
    assert page.report("#checker")["dialect"] == "crasp" and page.report("#model")["layers"] == "2"
    page.type(".cm-content", "deep(i) := depth(i) > 1")
    page.settle()
    assert page.trace()["the weights"] == "F T F F" and page.answers() == ["reject", "reject"]
    assert "count" in page.texts(".cm-content .Keyword") and "deep" in page.texts(".cm-content .Function")
    page.click("#alphabet .chip")
    assert page.value("#word") == "(())("
    page.type("#word", "x")
    page.settle()
    assert "not in the alphabet" in page.text("#trace-error") and page.answers() == ["", ""] and not page.trace()


def test_several_errors_are_marked_in_place(page):
    page.open(program='a = "😀" + tokns;\r\nb = 1;\r\nc = indices + lenght;', word="ab")
    assert page.texts(".cm-lintRange-error") == ["tokns", "lenght"]
    assert "did you mean length" in page.texts("#problems li")[1] and page.answers() == ["", ""]


def test_a_name_has_a_hover_and_a_completion(page):
    page.open(program=DYCK, word="(()")
    visitor.webdriver.ActionChains(page.driver).move_to_element(page.find(".cm-content .Function")).perform()
    assert "1 2 1" in " ".join(page.wait(lambda: page.texts(".hover"))[0].split())
    page.type(".cm-content", "y = dep")
    assert "depth" in page.wait(lambda: page.texts(".cm-completionLabel"))


@in_one_browser
def test_an_example_generates_and_leaves_the_last_edit_alone(page):
    page.open(program="", word="ab")
    page.type(".cm-content", "mine = indices;")
    page.choose("#examples", "decoders/parity")
    assert page.answers() == ["accept", "accept"] and page.trace()["tokens"] == "1 0 1 1 [odd] [odd] [even] accept"
    page.choose("#examples", "draft")
    assert (page.program(), page.trace()["mine"]) == ("mine = indices;", "0 1")


@in_one_browser
def test_typing_into_a_linked_program_leaves_ones_own_alone(page):
    page.open(program="", word="ab")
    page.type(".cm-content", "own = indices;")
    page.open(program="theirs = length", word="abc")
    page.type(".cm-content", " + 1;")
    assert page.texts("option[value=draft]")[:2] == ["theirs = length + 1;", "own = indices;"]
    page.click("option[value=draft]:nth-child(2)")
    assert (page.program(), page.trace()["own"]) == ("own = indices;", "0 1")


def test_back_returns_to_the_program_that_an_example_replaced(page):
    page.open(program="linked = indices;", word="ab")
    page.choose("#examples", "dyck1")
    page.driver.back()
    page.wait(lambda: "linked" in page.trace())
    assert (page.program(), page.value("#word")) == ("linked = indices;", "ab")


def test_files_are_opened_and_saved(page, tmp_path):
    def open_file(name, data):
        (tmp_path / name).write_bytes(data)
        before = page.program(), page.text("#notice")
        page.find("#file").send_keys(str(tmp_path / name))
        page.wait(lambda: (page.program(), page.text("#notice")) != before)
        page.settle()

    page.open(program="", word="a b a")
    open_file("more.cr", b'\xef\xbb\xbfMore = (# "b") < (# "a")\r\n')
    assert page.trace()["More"] == "T F T"
    open_file("wide.rasp", DYCK.encode("utf-16"))
    assert "UTF-8" in page.text("#notice") and "More" in page.program()
    open_file("dyck.rasp", DYCK.replace("\n", "\r\n").encode("utf-8-sig"))
    page.click("#save")
    assert page.downloaded("program.rasp").read_bytes() == DYCK.encode()


@in_one_browser
def test_the_primer_runs(page):
    page.open(program="", word="")
    page.driver.execute_script("document.getElementById('help').open = true")
    page.click("#open-primer")
    page.click("#help summary")
    assert page.answers() == ["reject", "reject"] and not page.texts("#problems li")


def test_the_drawing_runs_its_script(page):
    page.open(program=DYCK, word="(())", view="drawing")
    with page.in_drawing():
        assert page.wait(lambda: page.texts("#heads canvas"))
    page.click("#save-page")
    assert "dyck on (())" in page.downloaded("drawing.html").read_text("utf-8")


def test_the_downloaded_model_opens(page):
    page.open(program=DYCK, word="()")
    page.choose("#attention", "softmax")
    page.click("#download")
    model = rasp.load_model(page.downloaded("dyck.safetensors"))
    assert model.guaranteed and repr(model) == repr(rasp.parse(DYCK).compile("softmax"))
    assert model.accepts_batch(["(())()", "())("]).tolist() == [True, False]


def test_a_pattern_is_classified_and_becomes_a_program(page):
    page.open(program=DYCK, word="()", view="language")
    page.type("#pattern", "(aa)*", clear=True)
    page.settle()
    assert page.texts("#classes td:nth-child(2)") == ["no", "no", "no", "no", "yes", "yes"]
    page.choose("#dialect", "crasp")
    page.click("#synthesize")
    assert "crasp" in page.text("#language-error") and page.program() == DYCK
    page.choose("#dialect", "")
    page.click("#synthesize")
    assert rasp.verify(rasp.parse(page.program()), rasp.regex("(aa)*")).proved and page.answers() == ["accept"] * 2


def test_the_link_holds_the_work_and_a_reload_loses_nothing(page):
    program = "# é & + = % 😀\ny = tokens == '&';"
    page.open(program=program, word="a &")
    page.type("#word", "+#")
    linked = {"program": [program], "word": ["a &+#"]}
    page.wait(lambda: parse_qs(urlsplit(page.driver.current_url).fragment) == linked)
    # The reload comes before the address has caught up.
    page.driver.execute_script("word.value += '&'; word.dispatchEvent(new Event('input')); location.reload()")
    page.wait(
        lambda: page.driver.execute_script("return performance.getEntriesByType('navigation')[0].type") == "reload"
    )
    page.wait(lambda: page.texts(".answer output") == ["accept", "accept"])
    assert (page.program(), page.value("#word")) == (program, "a &+#&")


def test_a_link_that_was_cut_short_says_so(page):
    page.open(program=DYCK[:-9])
    assert "cut short" in page.text("#notice")


def test_text_from_a_link_stays_text(page):
    program = f'# {MARKUP}\ny(i) := "{MARKUP}" if i > 0 else tokens(i)'
    fields = dict.fromkeys(["word", "pattern", "letters", "notation", "steps", "attention", "longest"], MARKUP)
    for text, view in [(program, "language"), (f'load "{MARKUP}"', MARKUP), (program, "drawing")]:
        page.open(**fields, program=text, view=view)
        assert not page.texts("#injected, img[src=x]") and page.driver.title == "rasp playground"
        assert page.program() == text and MARKUP[:30] in "".join(page.texts("#values td, #problems li"))
    with page.in_drawing():
        page.wait(lambda: page.texts("#trace td"))
        assert not page.texts("#injected, img[src=x]")


def test_a_long_computation_is_stopped_or_overtaken(page):
    page.open(program=DYCK, word="(x)")
    page.follow(**ENDLESS)
    page.wait(lambda: page.text("#status") == "Running…")
    page.find("#stop").click()
    assert page.text("#status") == "Stopped" and page.answers() == ["", ""]
    assert "not in the alphabet" in page.text("#trace-error.stale")
    page.find("#language-tab").click()
    page.find("#trace-tab").click()
    page.find("#resume").click()
    page.wait(lambda: page.text("#status") == "Running…")
    page.open(program=DYCK, word="(")
    assert page.answers() == ["reject", "reject"]


@in_one_browser
def test_a_long_word_is_shown_to_its_end(page):
    page.open(program=DYCK, word="()" * 30_000)
    page.click("#end")
    trace = page.trace()
    assert trace["i"].endswith("59999") and trace["the weights"] == trace["dyck"] == " ".join("FT" * 50)


@in_one_browser
def test_a_chain_too_deep_for_the_browser_costs_no_later_answer(page):
    page.open(program="x = indices;\nfor k in range(20000) { x = x * 3 % 7 + indices; }", word="")
    page.open(program=DYCK, word="()")
    assert page.answers() == ["accept", "accept"]


def test_a_narrow_window_does_not_scroll_sideways(page):
    page.driver.set_window_size(500, 800)
    try:
        for view in ("trace", "language"):
            page.open(program=DYCK, word="()" * 40, view=view)
            assert page.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    finally:
        page.driver.set_window_size(1400, 900)


@in_one_browser
def test_axe_finds_no_fault(page):
    page.driver.execute_script(require_file(ROOT / "build/axe/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    for program, view in [(DYCK, "trace"), (DYCK + "y = tokns;", "language")]:
        page.open(program=program, word="(())", view=view)
        found = page.driver.execute_async_script("axe.run({resultTypes: ['violations']}).then(arguments[0])")
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found["violations"]] == []


@in_one_browser
def test_a_missing_file_is_named(page):
    page.server.withheld = ("packages.zip",)
    try:
        page.driver.get(page.server.address.replace("127.0.0.1", "localhost"))  # which has a cache of its own
        assert "packages.zip" in page.wait(lambda: page.text("#notice"))
    finally:
        page.server.withheld = ()
