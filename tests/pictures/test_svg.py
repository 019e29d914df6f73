from xml.etree import ElementTree

import numpy as np
import pytest

import rasp
from rasp.pictures import attention_svg, overview
from tests.pictures.samples import MARKUP, ROOT, example, markup_program

README_WORD = "(()(())))("


def grids(svg, size):
    """Read back from the rectangles."""
    found = []
    for panel in ElementTree.fromstring(svg).findall("{*}g/{*}g"):
        step = int(panel.find("{*}rect").get("width")) // size
        found.append(np.zeros((size, size)))
        for mark in panel.findall("{*}g/{*}rect"):
            x, y, width = (int(mark.get(key)) // step for key in ("x", "y", "width"))
            found[-1][y, x : x + width] = float(mark.get("opacity", 1))
    return found


def test_the_readme_picture_is_current():
    assert (ROOT / "docs/dyck1.svg").read_text(encoding="utf-8") == attention_svg(example("dyck1"), README_WORD), (
        f'run: rasp draw examples/dyck1.rasp "{README_WORD}" -o docs/dyck1.svg'
    )


def test_the_marks_are_where_the_program_attends():
    word = "())(()"
    below = [word[: j + 1].count("(") < word[: j + 1].count(")") for j in range(6)]
    keys = [[token == "(" for token in word], [token == ")" for token in word], below]
    expected = np.tril(np.array(keys)[:, None, :].repeat(6, axis=1))
    np.testing.assert_array_equal(grids(attention_svg(example("dyck1"), word), 6), expected)
    np.testing.assert_array_equal(grids(attention_svg(example("dyck1"), word, "depth"), 6), expected[:2])
    np.testing.assert_array_equal(grids(attention_svg(example("dyck1"), word, "dyck"), 6), expected[2:])


def test_the_marks_of_a_model_are_its_weights():
    model = example("dyck1").compile("softmax")
    run = model.forward("())(")
    expected = [pattern / pattern.max(axis=1, keepdims=True) for layer in run.attention for pattern in layer]
    np.testing.assert_allclose(grids(attention_svg(model, "())("), 4 + run.bos), expected, atol=0.01)
    np.testing.assert_allclose(grids(attention_svg(model, "())(", "layers.0.heads.0"), 4 + run.bos), expected[:1])


def test_a_lone_key_shows_in_a_long_word():
    svg = attention_svg(rasp.parse('before(i) := rightmost [j <= i] tokens(j) : "a"'), "ab" * 1000)
    assert len(svg) < 20_000 and "several positions" in svg and "drawn from" not in svg
    np.testing.assert_array_equal(grids(svg, 128), [np.eye(128)])


def test_tokens_stay_text():
    tree = ElementTree.fromstring(attention_svg(markup_program(), MARKUP))
    assert {element.tag.partition("}")[2] for element in tree.iter()} == {"svg", "g", "rect", "path", "text"}
    assert {token for token in MARKUP if len(token) <= 10} <= {text.text for text in tree.findall(".//{*}text")}
    assert r"\x00" in "".join(ElementTree.fromstring(attention_svg(example("classic/reverse"), "\0\1")).itertext())


def test_refusals():
    with pytest.raises(rasp.RaspError, match="uses no attention"):
        attention_svg(rasp.parse("same = tokens"), "ab")
    with pytest.raises(rasp.RaspError, match="did you mean `layers."):
        attention_svg(example("dyck1").compile(), "()", "layer.0.head.0")
    with pytest.raises(rasp.RaspError, match="at most 200"):
        attention_svg(rasp.parse("s = indices\nfor k in range(201) { s(i) := rightmost [j < i] s(j) : 0 }"), "ab")


@pytest.mark.parametrize("pairs", [overview.MAX_PAIRS, 500_000])
@pytest.mark.parametrize("at", [1999, 1003])
def test_a_single_counterexample_leaves_a_mark(monkeypatch, at, pairs):
    monkeypatch.setattr(overview, "MAX_PAIRS", pairs)
    svg = attention_svg(rasp.parse("fine(i) := forall [j == i] Q_a(j)"), "a" * at + "b" + "a" * (1999 - at))
    assert np.argwhere(grids(svg, 128)[0]).tolist() == [[at * 128 // 2000] * 2] and svg.count("<circle") == 1
    assert ("drawn from 250 of its 2,000 rows" in svg) == (pairs == 500_000)


def test_labels_and_results_that_differ_read_differently():
    word = ["a_long_state_1", "a_long_state_2"]
    svg = attention_svg(rasp.parse("big(i) := max [j <= i] (123456789012.5 + j) : 0"), word)
    assert all(f">{text}<" in svg for text in [*word, "123456789012.5", "123456789013.5"])


def test_a_decoder_is_drawn_with_what_it_generates():
    program = example("decoders/parity")
    svg = attention_svg(program, "1 0", generate=True)
    whole = [1, 0, *program.generate("1 0")]
    np.testing.assert_array_equal(grids(svg, len(whole)), grids(attention_svg(program, whole), len(whole)))
    assert svg.count('<path d="M36.0 0V') == 2 and "accepts" in svg
