"""The page with a keyboard alone, on a phone, and as axe-core judges it."""

import pytest

import rasp
from rasp.pictures import page
from tests.pictures.reader import DESKTOP, PHONE, Keys
from tests.pictures.samples import ROOT, example, random_word, without
from tests.support.extras import require, require_file

WebDriverWait = require("selenium.webdriver.support.wait").WebDriverWait
widths = pytest.mark.parametrize("width", [DESKTOP, PHONE])


def tab_to(reader, selector):
    for _ in range(40):
        reader.press(Keys.TAB)
        if reader.all(f"{selector}:focus"):
            return reader.told()
    raise AssertionError(f"Tab never reaches {selector}")


def test_tab_reaches_every_part_and_the_arrows_move_within_it(reader):
    reader.open(page(example("dyck1"), "(()))("))
    assert "tokens at 0 is (" in tab_to(reader, "#trace td")
    reader.press(Keys.DOWN, Keys.END, Keys.LEFT)
    assert "depth at 4 is -1" in reader.told()

    reader.press(Keys.TAB)
    assert "From 4 “)” to 0 “(”: used" in reader.told()
    reader.press(Keys.UP, Keys.RIGHT, Keys.RIGHT)
    assert "From 3 “)” to 2 “)”: not used" in reader.told()

    assert "embedding, tokens" in tab_to(reader, ".box")
    reader.press(Keys.RIGHT, Keys.DOWN)
    assert reader.texts("#inspector h3") == ["layer 0, feed-forward"] and "feed-forward" in reader.texts(":focus")[0]
    assert "weight" in tab_to(reader, "#heads canvas")
    assert "Dimension 0" in tab_to(reader, "#residual td")
    reader.press(Keys.HOME)
    assert "at the start token" in reader.told()
    tab_to(reader, "#source")
    assert "Held" in tab_to(reader, "#inspector")
    reader.press(Keys.ESCAPE, Keys.ESCAPE)
    assert "Held" not in reader.told()


def test_the_keys_scroll_a_long_description_and_come_back(reader):
    reader.open(page(example("recall"), "a1b2a"), PHONE)
    tab_to(reader, ".box")
    reader.press(Keys.RIGHT, Keys.RIGHT)
    assert not reader.in_sight("#inspector > :last-child") and reader.texts("#inspector h3") == ["layer 1, head 0"]
    reader.press(Keys.ENTER, Keys.END)
    WebDriverWait(reader.driver, 20, 0.05).until(lambda _: reader.in_sight("#inspector > :last-child"))
    reader.press(Keys.ESCAPE, Keys.LEFT)
    assert reader.texts("#inspector h3") == ["layer 0, head 0"] and reader.in_sight("#inspector h3")


def test_a_point_that_was_clicked_in_a_grid_moves_with_the_arrows(reader):
    reader.open(page(example("reverse"), "abc"))
    canvas = reader.all("#own canvas")[-1]
    reader.click(canvas, 30, -15)
    before = reader.all(".cursor")[0].rect
    reader.press(Keys.DOWN, Keys.LEFT)
    assert "From 1 “b” to 1 “b”: used" in reader.told()
    after = reader.all(".cursor")[0].rect
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((-22, 22), abs=1)


@pytest.mark.parametrize(("width", "length"), [(PHONE, 60), (DESKTOP, 300)])
def test_a_held_value_is_never_hidden(reader, width, length):
    reader.open(page(example("recall"), random_word("abc123", length)), width)
    tab_to(reader, "#residual td")
    for keys in ([Keys.END], [Keys.LEFT] * 25, [Keys.PAGE_DOWN] * 3, [Keys.PAGE_UP] * 3, [Keys.HOME]):
        reader.press(*keys)
        assert reader.in_sight("td.chosen:focus"), keys


def test_the_arrows_unfold_a_long_table(reader):
    steps = "".join(f"s{step + 1}(i) := s{step}(i) + 1\n" for step in range(220))
    reader.open(page(rasp.parse(f"s0(i) := i\n{steps}"), "ab"))
    reader.cell("trace", "s98", 1).click()
    reader.press(Keys.DOWN)
    assert reader.texts("#trace :focus") == ["100"] and reader.in_sight(".chosen")


@widths
def test_a_typed_position_comes_into_sight(reader, width):
    reader.open(page(example("dyck1"), "()" * 1000), width)
    for position in (1999, 1985, 700, 0):
        reader.go_to(position)
        assert reader.texts("#trace .current") == [str(position)] and reader.in_sight("#trace .current")


def test_a_phone_keeps_the_inspector_and_whole_names(reader):
    reader.open(page(example("recall"), random_word("abc123", 40)), PHONE)
    run = reader.driver.execute_script
    assert run("return document.documentElement.scrollWidth") == PHONE and reader.in_sight("#inspector")
    names = "[...document.querySelectorAll('th > span, th')]"
    assert run(f"return {names}.filter((name) => name.scrollWidth > name.clientWidth)") == []

    canvas = reader.all("#own canvas")[0]
    corner = canvas.size["width"] // 2 - 3
    assert "From 39 " in reader.point(canvas, corner, corner) and " to 39 " in reader.told()


@pytest.fixture(scope="module")
def pages():
    recall, word = example("recall"), "a1b2a1b"
    dense = recall.compile(style="realistic", max_len=8)
    return [
        page(recall, word, model=without(dense, "layers.1.heads.0.W_O")),
        page(example("decoders/parity"), "1 0 1", generate=True),
        page(example("dyck1"), random_word("()", 100)),
        page(rasp.parse("big(i) := count [j <= i] (tokens(j) == tokens(i)) * 10 ^ 30  # too large"), "aba"),
    ]


@pytest.mark.parametrize(("width", "scheme"), [(PHONE, "light"), (DESKTOP, "dark")])
def test_axe_finds_no_fault(reader, pages, width, scheme):
    axe = require_file(ROOT / "build/axe/node_modules/axe-core/axe.min.js").read_text(encoding="utf-8")
    for text in pages:
        reader.open(text, width, scheme)
        tab_to(reader, "#trace td")
        reader.press(Keys.DOWN, Keys.END)
        assert reader.all("#source .made") and reader.all(".marked, .used")
        reader.driver.execute_script(axe)
        found = reader.driver.execute_async_script("axe.run({resultTypes: ['violations']}).then(arguments[0])")
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found["violations"]] == []
        assert "color-contrast" in {rule["id"] for rule in found["passes"]}
