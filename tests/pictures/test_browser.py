"""The page as a reader meets it, in headless Chromium."""

import numpy as np
import pytest

import rasp
from rasp.pictures import packing, page
from tests.pictures.samples import MARKUP, example, markup_program, random_word
from tests.support.extras import require, require_program

webdriver = require("selenium.webdriver")
chromium, chromedriver = require_program("chromium"), require_program("chromedriver")


class Reader:
    def __init__(self, driver, folder):
        self.driver, self.folder, self.opened = driver, folder, 0

    def open(self, text):
        self.opened += 1
        path = self.folder / f"{self.opened}.html"
        path.write_text(text, encoding="utf-8")
        self.driver.get(path.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
        return self.driver.execute_script(script, selector)

    def table(self, name):
        script = (
            "return [...document.getElementById(arguments[0]).rows].map((r) => [...r.cells].map((c) => c.textContent))"
        )
        return {row[0]: row[1:] for row in self.driver.execute_script(script, name)}

    def cell(self, table, name, position):
        rows = self.table(table)
        return self.all(f"#{table} tr")[list(rows).index(name)].find_elements("tag name", "td")[
            rows[""].index(str(position))
        ]

    def point(self, target, x=0, y=0):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", target)
        webdriver.ActionChains(self.driver, duration=0).move_to_element_with_offset(target, x, y).perform()
        return self.all("#inspector")[0].text

    def marked(self):
        """The positions whose tokens are lit."""
        script = "return [...document.querySelectorAll('#trace .tokens .marked')].map((cell) => cell.cellIndex - 1)"
        positions = self.table("trace")[""]
        return [int(positions[index]) for index in self.driver.execute_script(script)]

    def go_to(self, position):
        (field,) = self.all("#first")
        field.send_keys(webdriver.Keys.CONTROL, "a", webdriver.Keys.NULL, str(position))

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1400,1000"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
        yield Reader(driver, tmp_path_factory.mktemp("pages"))


@pytest.fixture
def reader(browser):
    yield browser
    # A script error is severe, and so is a request that the page's policy stopped.
    assert [entry for entry in browser.driver.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert browser.driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_pointing_shows_where_a_value_attended_and_which_line_made_it(reader):
    reader.open(page(example("dyck1"), "(()))("))
    assert reader.table("trace")["depth"] == ["1", "2", "1", "0", "-1", "0"]
    assert reader.table("trace")["dyck"] == reader.table("trace")["dyck (weights)"] == list("000100")

    told = reader.point(reader.cell("trace", "depth", 2))
    assert "depth at 2 is 1" in told and "line 5" in told
    assert "counts 2 positions: 0, 1" in told and "counts position 2" in told
    assert reader.marked() == [0, 1, 2]
    assert [line.split("(")[0] for line in reader.texts("#source .made")] == ["depth"]

    told = reader.point(reader.cell("trace", "dyck", 5))
    assert "line 6" in told and "gives 0\nfinds counterexamples at position 4" in told
    assert reader.marked() == [4]
    assert "marked" in reader.cell("trace", "depth", 4).get_attribute("class")


def test_a_held_value_moves_with_the_keys(reader):
    reader.open(page(example("dyck1"), "()" * 50))
    reader.cell("trace", "depth", 19).click()
    assert "depth at 19" in reader.point(reader.cell("trace", "dyck", 3))
    reader.press(webdriver.Keys.RIGHT, webdriver.Keys.DOWN)
    assert reader.texts("#inspector h3") == ["dyck at 20 is 0"] and "20" in reader.table("trace")[""]
    reader.press(webdriver.Keys.ESCAPE)
    assert "depth at 21" in reader.point(reader.cell("trace", "depth", 21))


@pytest.mark.parametrize("attention", ["hard", "softmax"])
def test_the_flow_and_the_residual_stream_are_the_models(reader, attention):
    model = example("dyck1").compile(attention)
    run = model.forward("(()))(")
    reader.open(page(model, "(()))("))
    assert len(reader.all(".box.attends")) == len(reader.all("#heads canvas")) == sum(map(len, run.attention))
    assert len(reader.all("#stages button")) == len(run.residual)
    for choice, stream in zip(reader.all("#stages button"), run.residual):
        choice.click()
        shown = reader.table("residual")
        np.testing.assert_allclose(np.array([shown[label] for label in run.labels], float).T, stream, rtol=5e-3)

    written = run.labels[np.flatnonzero(model.tensors["layers.0.heads.0.W_O"].any(axis=0))[0]]
    told = reader.point(reader.cell("residual", written, 2))
    assert "Written by layer 0, head 0" in told and "each with weight 0.25: start–2" in told
    assert reader.marked() == [0, 1, 2] and reader.texts("#source .made")
    assert written in reader.point(reader.all(".box.attends")[0]).partition("Writes")[2]


def test_a_pattern_is_painted_and_answers_to_the_pointer(reader):
    reader.open(page(example("reverse"), "abc"))
    canvas = reader.all("#own canvas")[-1]
    assert "From 0 “a” to 2 “c”: used" in reader.point(canvas, 30, -15)
    assert "From 0 “a” to 1 “b”: not used" in reader.point(canvas, 8, -15)
    opacity = """const [canvas, x, y] = arguments;
        return canvas.getContext("2d").getImageData(canvas.width / 2 + x, canvas.height / 2 + y, 1, 1).data[3]"""
    assert reader.driver.execute_script(opacity, canvas, 30, -15) == 255
    assert reader.driver.execute_script(opacity, canvas, 8, -15) < 40


def unpacked(reader, pattern, size):
    """Each row as the page's own script reads it."""
    script = """const pattern = data.patterns.at(arguments[0]);
        return pattern.queries.map((query) => runsAt(pattern, query - pattern.start)
            .flatMap((run) => [run.from + pattern.start, run.to + pattern.start, run.weight ?? 1]))"""
    found = np.zeros((size, size))
    for row, runs in zip(found, reader.driver.execute_script(script, pattern), strict=True):
        for first, end, weight in zip(runs[::3], runs[1::3], runs[2::3]):
            row[first:end] = weight
    return found


@pytest.mark.parametrize(
    "condition",
    [
        "j <= i and tokens(j) == tokens(i)",
        "j > i and tokens(j) != tokens(i)",
        "(i * j) % 7 == 3",
        "tokens(j) < tokens(i) or (tokens(j) == tokens(i) and j < i)",
        "i - j < 90 and j < i and j % 2 == 0",
    ],
)
def test_every_row_of_a_long_pattern_is_exact(reader, condition):
    word = random_word("abc", 200)
    reader.open(page(rasp.parse(f"n(i) := count [True] ({condition})"), word))
    holds = eval(f"lambda tokens, i, j: {condition}")
    assert unpacked(reader, 0, 200).tolist() == [
        [holds(word.__getitem__, i, j) for j in range(200)] for i in range(200)
    ]


def test_uneven_weights_are_kept(reader):
    model, word = example("dyck1").compile("softmax"), random_word("()", 80)
    rng = np.random.default_rng(0)
    names = [f"layers.0.heads.0.W_{side}" for side in "QK"]
    model = model.with_tensors({name: rng.normal(size=model.tensors[name].shape) for name in names})
    expected = model.forward(word).attention[0][0]
    assert np.ptp(expected[-1]) > 1e-3
    reader.open(page(model, word))
    np.testing.assert_allclose(unpacked(reader, 0, len(expected)), expected, rtol=1e-3, atol=1e-4)


def test_a_long_word_can_be_read_anywhere(reader):
    word = random_word("()", 4000)
    text = page(example("dyck1"), word)
    reader.open(text)
    assert len(text) < 2_000_000 and len(reader.all("*")) < 2000
    reader.go_to(2345)
    opened = word[:2352].count("(")
    told = reader.point(reader.cell("trace", "depth", 2351))
    assert f"depth at 2351 is {2 * opened - 2352}" in told and f"counts {opened} positions" in told
    assert reader.marked() == list(range(2345, 2352))
    assert reader.table("residual")["tokens"] == reader.table("trace")["tokens"] == word[2345:2365]
    reader.go_to(99999)
    assert reader.table("trace")[""][-1] == "3999"


def test_a_row_that_the_page_has_no_room_for_is_not_made_up(reader, monkeypatch):
    monkeypatch.setattr(packing, "MAX_CHARACTERS", 1000)
    reader.open(page(rasp.parse("n(i) := count [True] ((i * j) % 7 == 3)"), "a" * 500))
    assert "holds 64 of its 500 rows" in reader.texts("#own figcaption")[0]
    reader.go_to(250)
    assert "too long for the page to hold this row" in reader.point(reader.cell("trace", "n", 251))
    assert reader.marked() == []


def test_many_rows_unfold(reader):
    steps = "".join(f"s{step + 1}(i) := s{step}(i) + 1\n" for step in range(300))
    reader.open(page(rasp.parse(f"s0(i) := i\n{steps}"), "ab"))
    assert "s150" not in reader.table("trace")
    assert "line 301" in reader.point(reader.cell("trace", "s300", 1))
    reader.all("#trace button")[0].click()
    assert reader.table("trace")["s150"] == ["150", "151"]


def test_many_patterns_unfold(reader):
    reader.open(page(rasp.parse('s = tokens\nfor k in range(50) { s(i) := rightmost [j < i] s(j) : "a" }'), "ab"))
    last = reader.all("#own figure")[-1]
    assert not last.is_displayed()
    reader.all("#own button")[0].click()
    assert last.is_displayed()


def test_a_program_that_does_not_compile_keeps_the_rest(reader):
    reader.open(page(rasp.parse("big(i) := count [j <= i] (tokens(j) == tokens(i)) * 10 ^ 30"), "aba"))
    assert "no weights" in reader.texts("#weights")[0] and "-->" in reader.texts("#refusal")[0]
    assert "counts 2 positions: 0, 2" in reader.point(reader.cell("trace", "big", 2))
    assert reader.texts("#flow h3") == ["input", "depth 1", "output"]
    assert not reader.all("#residual-section")[0].is_displayed()


def test_tokens_and_source_stay_text(reader):
    program = markup_program()
    reader.open(page(program, MARKUP))
    assert reader.table("trace")["tokens"] == MARKUP
    assert reader.texts("#source li") == program._built.source.text.splitlines()
    assert f"is {MARKUP[0]}" in reader.point(reader.cell("trace", "last_one", 0))
    assert MARKUP[1] in reader.point(reader.all(".box")[0])
    reader.point(reader.all("#heads canvas")[0])
    assert len(reader.all("script")) == 2 and not reader.all("img") and reader.driver.title != "run"


def test_invisible_tokens_show(reader):
    reader.open(page(rasp.parse("same = tokens"), [" ", "", "\n", "\x00", "\u202e", "\ud800", "\xa0"]))
    assert reader.table("trace")["same"] == ["␣", '""', r"\n", r"\x00", r"\u202e", r"\ud800", r"\xa0"]
