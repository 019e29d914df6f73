import pickle
import random

import numpy as np
import pytest

from rasp import RaspError
from rasp.words import BadWord, read_words


def tokens(word, alphabet=None):
    return read_words([word], alphabet).tokens()


@pytest.mark.parametrize(
    ("word", "alphabet", "expected"),
    [
        ("a b", None, ["a", " ", "b"]),
        ("a b\tb\r\n", ["a", "b"], ["a", "b", "b"]),
        ("a b", ["a", " ", "b"], ["a", " ", "b"]),
        (" go  stop go\n", ["go", "stop"], ["go", "stop", "go"]),
        ("10", [0, 1], [1, 0]),
        ("10 2", [2, 10], [10, 2]),
        ([1, 0], ["0", "1"], ["1", "0"]),
        (np.array([1, 0]), ["0", "1"], ["1", "0"]),
        (np.array(["x", "yy"]), None, ["x", "yy"]),
        ((token for token in "ab"), None, ["a", "b"]),
        (["a b", ""], None, ["a b", ""]),
        ("é𝄞\0", None, ["é", "𝄞", "\0"]),
        ("ab", ["é", "b", "a"], ["a", "b"]),
    ],
)
def test_how_a_word_splits(word, alphabet, expected):
    assert tokens(word, alphabet) == expected


def test_equal_numbers_of_different_types_stay_different_tokens():
    assert list(map(repr, tokens([1, 1.0, True, np.int64(1), "1"]))) == ["1", "1.0", "True", "1", "'1'"]


@pytest.mark.parametrize("symbols", ["a", "()", "abcdef", "abcdefg", "ab€", "".join(map(chr, range(33, 400)))])
@pytest.mark.parametrize("length", [1, 300, 40_000])
def test_text_of_any_length_reads_as_its_characters(symbols, length):
    # The last symbol comes only at the end, after any sample of the text.
    text = "".join(random.Random(0).choices(symbols[:-1] or symbols, k=length - 1)) + symbols[-1]
    assert tokens(text) == tokens(text, list(symbols)) == list(text)
    with pytest.raises(RaspError, match=f'token "\x01" at position {length} is not in the alphabet'):
        tokens(text + "\x01", list(symbols))


@pytest.mark.parametrize(
    ("word", "alphabet", "message"),
    [
        ("", None, "the word is empty"),
        (" \n", ["a"], "the word is empty"),
        ("a b c", ["a", "b"], 'token "c" at position 2'),
        ("1101", ["0", "1", "halt"], 'put spaces between them: "1 1 0"'),
        (["a", None], None, "None at position 1 is not a string or a number"),
        ([["a"]], None, "not a string or a number"),
        (b"ab", None, "a string or a list of tokens"),
        ({"a", "b"}, None, "a string or a list of tokens"),
        (7, None, "a string or a list of tokens"),
    ],
)
def test_what_is_refused(word, alphabet, message):
    with pytest.raises(RaspError, match=message):
        tokens(word, alphabet)


def test_a_batch_may_mix_strings_and_lists():
    read = read_words(iter(["ab", ["b"], "b a a"]), ["a", "b"])
    assert (read.tokens(), read.lengths.tolist()) == (list("abbbaa"), [2, 1, 3])


@pytest.mark.parametrize("bad", ["", "ax", 5])
def test_a_bad_word_of_a_batch_is_named_by_its_index(bad):
    with pytest.raises(BadWord, match="word 2 of the batch") as caught:
        read_words(["ab", "b", bad, "a"], ["a", "b"])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.index, str(copy)) == (2, str(caught.value))
