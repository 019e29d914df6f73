"""The page as a reader meets it, in headless Chromium."""

import html
import re

import numpy as np
import pytest

import rasp
from rasp.pictures import overview, packing, page
from tests.pictures.reader import PHONE, Keys
from tests.pictures.samples import MARKUP, example, markup_program, random_word, without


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
    reader.press(Keys.RIGHT, Keys.DOWN)
    assert reader.texts("#inspector h3") == ["dyck at 20 is 0"] and "20" in reader.table("trace")[""]
    reader.press(Keys.ESCAPE)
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


def painted(reader, canvas):
    """The pixels of the canvas that are fully marked, as offsets from its middle."""
    reader.point(canvas)
    script = """const [canvas, done] = arguments;
        const read = () => {
            if (canvas.width === 1) return setTimeout(read, 20);
            const side = canvas.width, pixels = canvas.getContext("2d").getImageData(0, 0, side, side).data, found = [];
            for (let at = 0; at < side * side; at++)
                if (pixels[4 * at + 3] === 255 && pixels[4 * at + 2] > 200)
                    found.push([at % side - side / 2, Math.floor(at / side) - side / 2]);
            done(found);
        };
        read();"""
    return np.array(reader.driver.execute_async_script(script, canvas))


@pytest.mark.parametrize(
    ("at", "budget"),
    [(1999, None), (1003, None), (1003, (packing, "MAX_CHARACTERS", 0)), (1003, (overview, "MAX_PAIRS", 1_200_000))],
)
def test_a_single_counterexample_leaves_a_mark_that_can_be_pointed_at(reader, monkeypatch, at, budget):
    if budget:
        monkeypatch.setattr(*budget)
    word = "a" * at + "b" + "a" * (1999 - at)
    reader.open(page(rasp.parse("fine(i) := forall [j == i] Q_a(j)"), word))
    canvas = reader.all("#own canvas")[0]
    pixels = painted(reader, canvas)
    assert 12 < len(pixels) < 40
    np.testing.assert_allclose(pixels.mean(axis=0), 16 + 240 * at / 2000 - 259 / 2, atol=1.5)
    if not budget:
        assert f"From {at} “b” to {at} “b”: used" in reader.point(canvas, *pixels.mean(axis=0).astype(int).tolist())


def test_numbers_that_differ_read_differently(reader):
    source = "near(i) := 1 + i / 30000000\nthird(i) := 1 / (i + 3)\nbig(i) := 1234567.5 + i"
    reader.open(page(rasp.parse(source), "ab"), PHONE)
    rows = reader.table("trace")
    assert rows["big"] == rows["big (weights)"] == ["1234567.5", "1234568.5"]
    assert rows["third"] == ["0.333333", "0.25"] and float(rows["near"][1]) == 1 + 1 / 30000000
    assert f"is {1 / 3}" in reader.point(reader.cell("trace", "third", 0))
    cut = "return [...document.querySelectorAll('td, th')].filter((cell) => cell.scrollWidth > cell.clientWidth)"
    assert reader.driver.execute_script(cut) == []


def test_close_values_in_the_residual_stream_read_differently(reader):
    model, word = example("dyck1").compile(), "()" * 1000
    run = model.forward(word)
    reader.open(page(model, word))
    reader.go_to(1999)
    shown = reader.table("residual")
    distinct = [len(set(values.round(12))) for values in run.residual[-1][-20:].T]
    assert 20 in distinct and [len(set(shown[label])) for label in run.labels] == distinct


def test_the_end_of_the_prompt_is_marked(reader):
    program = example("decoders/parity")
    reader.open(page(program, "1 1 1", generate=True))
    assert reader.table("trace")["tokens"] == ["1", "1", "1", *program.generate("1 1 1")]
    assert "halted after 3 steps and accepts" in reader.all("header")[0].text
    assert reader.texts("#trace .phases th") == ["prompt", "generated"]
    for table in ("trace", "residual"):
        assert reader.texts(f"#{table} .positions .ends-prompt") == ["2"]
    assert "Step 2 generated this position" in reader.point(reader.cell("trace", "tokens", 4))


@pytest.mark.parametrize("options", [{}, {"style": "realistic", "max_len": 80}])
def test_positions_where_the_weights_differ_are_marked_and_can_be_visited(reader, options):
    program, word = example("recall"), random_word("abc123", 70)
    model = program.compile(**options)
    reader.open(page(program, word, model=model))
    assert "agree" in reader.texts("#differences")[0] and not reader.all(".differs")

    edited = without(model, "layers.1.heads.0.W_O")
    expected, found = program.run(word), edited.run(word)
    wrong = np.flatnonzero(expected != found).tolist()
    reader.open(page(program, word, model=edited))
    assert f"at {len(wrong)} of 70 positions" in reader.texts("#differences")[0]
    marks = "return [...document.querySelectorAll('.differs')].map((cell) => cell.cellIndex - 1)"
    assert reader.driver.execute_script(marks) == 2 * [position for position in wrong if position < 20]
    *listed, onward = reader.all("#differences button")
    listed[-1].click()
    onward.click()
    at = wrong[len(listed)]
    assert f"at {at} is {found[at]}" in reader.told() and f"the program, which gives {expected[at]}" in reader.told()
    assert reader.in_sight(".chosen.differs")


def test_agreement_is_not_claimed_where_the_program_has_a_fault(reader):
    program = rasp.parse(
        '@alphabet "a", "b"\n@next step\n@halt "b"\nstep(i) := "a" if 2 // i == 2 else "b"\ndone(i) := Q_b(i)'
    )
    reader.open(page(program, "aa", generate=True))
    assert reader.table("trace")["step"] == ["?", "a", "b", "b"]
    assert reader.texts("#differences p") == [
        "The weights agree with the program on done and step wherever the program has no fault."
    ]


@pytest.mark.parametrize(
    ("drawn", "compiled", "said"),
    [
        (
            "y(i) := 1 // (i - i)\nz = tokens",
            "y(i) := 1",
            "not compared on y: the program has a fault at every position.",
        ),
        (
            "y(i) := mean [j == i] (100000.5 * Q_a(j))",
            "y(i) := mean [j == i] (100000.25 * Q_a(j) + 0.25)",
            "gap is 0.25.",
        ),
        ("y = tokens\n@next y", "y = tokens\n@next y", "the program on y at every position of this word."),
    ],
)
def test_agreement_is_stated_no_more_strongly_than_it_holds(reader, drawn, compiled, said):
    model = rasp.parse(compiled).compile(alphabet="ab", max_len=2, dtype="float32")
    reader.open(page(rasp.parse(drawn), "ab", model=model))
    (statement,) = reader.texts("#differences p")
    assert statement.endswith(said)


def test_a_head_lists_all_its_queries_keys_and_values_by_number(reader):
    letters = "abcdefghijklmnopqrstuvwxyz0123"
    model = rasp.parse("last(i) := rightmost [j < i, tokens(j) == tokens(i)] j : -1").compile(alphabet=letters)
    name, labels = "layers.0.heads.0", model.forward("ab").labels
    model = model.with_tensors({f"{name}.W_Q": model.tensors[f"{name}.W_Q"] + (np.arange(len(labels)) < 28)[:, None]})
    reader.open(page(model, "abca"))
    reader.point(reader.all(".box.attends")[0])
    for part, side, title in zip(reader.all(".dimensions"), "QKV", ["Query", "Key", "Value"]):
        read = np.flatnonzero(model.tensors[f"{name}.W_{side}"].any(axis=1))
        heading, *lines = part.text.splitlines()
        assert heading.startswith(title) and lines == [f"{number}: {labels[number]}" for number in read]
    assert len(reader.all(".dimensions")) == 4 and len(reader.all(".dimensions:nth-of-type(1) li")) >= 28


def test_the_parts_of_a_dense_model_are_joined_by_its_edges(reader):
    model = example("recall").compile(style="realistic", max_len=8, width=128)
    reader.open(page(model, "a1b2a"))
    told = [reader.point(box) for box in reader.all(".box.attends")]
    heads = [name.removesuffix(".W_Q") for name in sorted(model.tensors) if name.endswith(".W_Q")]
    for head, text in zip(heads, told, strict=True):
        assert ("Nothing leads" in text) == all(writer != head for writer, _ in model.edges)
        for title in ("Query", "Key", "Value"):
            (line,) = [line for line in text.splitlines() if line.startswith(f"{title}: ")]
            writers = [writer for writer, end in model.edges if end == f"{head}.{title[0].lower()}"]
            assert ("the embedding" in line) == ("embed" in writers)
            assert line.count("layer") == len(set(writers) - {"embed"})
    assert any(re.search("Key: dimensions 0–127, from .*layer 0", text) for text in told)


def test_the_page_works_in_a_sandboxed_frame(reader):
    inner = html.escape(page(example("dyck1"), "(())"))
    reader.open(f'<!DOCTYPE html><iframe sandbox="allow-scripts" width=1200 height=700 srcdoc="{inner}"></iframe>')
    reader.driver.switch_to.frame(0)
    try:
        reader.cell("trace", "depth", 0).click()
        reader.press(Keys.RIGHT)
        assert "depth at 1 is 2" in reader.told()
    finally:
        reader.driver.switch_to.default_content()
