"""The layer-norm hash of Merrill and Sabharwal, built from matrices, and the length at which each dtype fails.

    python examples/layer_norm_hash.py [--longest 32768]

The model is a queue: the k-th "?" gives the k-th letter, so "ab?a??" gives "--a-ba". To do so it finds the earlier
position whose count of letters is its own count of "?". It has no position encoding.

An averaging head cannot get a count c, only c/n, and n differs between the two positions. But it gets 1/n too, from
the start token, and a layer norm forgets scale: it turns (c/n, 1/n, -c/n, -1/n) into a vector of fixed length that
depends on c alone. That is the hash. The dot product of two hashes is greatest exactly when their counts are equal.

With real numbers this works at every length. But the hashes of c and c + 1 are at an angle of about 1/c², so their
dot product falls short by about 1/c⁴, which floats soon lose. An epsilon in the norm brings the scale back as well.
"""

import argparse
from collections import deque

import numpy as np

import rasp

DIMENSIONS = [
    *("start", "a", "b", "?"),
    *("1/n", "letters/n", "questions/n"),
    *("letters hash 0", "letters hash 1", "questions hash 0", "questions hash 1"),
    *("found a", "found b"),
]


def columns(*names):
    """The matrix that reads these dimensions. Its transpose writes them."""
    return np.eye(len(DIMENSIONS))[:, [DIMENSIONS.index(name) for name in names]]


def hashing(layer, count):
    """A feed-forward block that writes the half of its norm's output that is not negative."""
    pair = columns(f"{count}/n", "1/n")
    return {
        f"layers.{layer}.ffn_norm.P": np.hstack([pair, -pair]),
        f"layers.{layer}.ffn_norm.gain": np.ones(4),
        f"layers.{layer}.ffn_norm.bias": np.zeros(4),
        f"layers.{layer}.ffn.W_in": np.eye(4, 2),
        f"layers.{layer}.ffn.b_in": np.zeros(2),
        f"layers.{layer}.ffn.W_out": columns(f"{count} hash 0", f"{count} hash 1").T,
        f"layers.{layer}.ffn.b_out": np.zeros(len(DIMENSIONS)),
    }


def queue(dtype="float64", eps=0):
    letter, other = columns("a") + columns("b"), columns("start") + columns("?")
    header = {
        "format": 2,
        "norm_eps": eps,
        "alphabet": ["a", "b", "?"],
        "bos": True,
        "positions": [],
        "layers": [[{"mask": "j<=i", "weighting": "average"}], [], [{"mask": "j<i", "weighting": "average"}]],
        "readouts": {"output": {"kind": "symbol", "labels": ["-", "a", "b"]}},
        "residual": DIMENSIONS,
    }
    tensors = {
        "embed.W_E": columns("a", "b", "?", "start").T,
        # All scores are 0, so this head takes the mean of everything so far.
        "layers.0.heads.0.W_Q": 0 * letter,
        "layers.0.heads.0.W_K": 0 * letter,
        "layers.0.heads.0.W_V": np.hstack([columns("start"), letter, columns("?")]),
        "layers.0.heads.0.W_O": columns("1/n", "letters/n", "questions/n").T,
        **hashing(0, "letters"),
        **hashing(1, "questions"),
        # The third term rules out keys that are not letters.
        "layers.2.heads.0.W_Q": columns("questions hash 0", "questions hash 1", "?"),
        "layers.2.heads.0.W_K": np.hstack([columns("letters hash 0", "letters hash 1"), -4 * other]),
        "layers.2.heads.0.W_V": columns("a", "b"),
        "layers.2.heads.0.W_O": columns("found a", "found b").T,
        "readouts.output.W": np.hstack([2 * letter, columns("found a", "found b")]),
        "readouts.output.b": np.zeros(3),
    }
    return rasp.Model.from_tensors(header, {name: tensor.astype(dtype) for name, tensor in tensors.items()})


def expected(word):
    waiting, outputs = deque(), []
    for token in word:
        outputs.append(waiting.popleft() if token == "?" else "-")
        if token != "?":
            waiting.append(token)
    return outputs


def random_word(seed, length):
    """No "?" comes while the queue is empty. The letters alternate, so a neighbour of the right one is wrong."""
    word, letters = [], 0
    for asks in np.random.default_rng(seed).random(length) < 0.5:
        if asks and 2 * letters > len(word):
            word.append("?")
        else:
            word.append("ab"[letters % 2])
            letters += 1
    return word


def first_failure(model, longest, words=8):
    """The length of the shortest prefix, of a few random words, on which the model is wrong."""
    length = 0
    while length < longest:
        length = min(longest, max(64, 2 * length))
        tried = [random_word(seed, length) for seed in range(words)]
        wrong = (np.array(model.run_batch(tried)) != [expected(word) for word in tried]).any(0)
        if wrong.any():
            return int(wrong.argmax()) + 1
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--longest", type=int, default=32768, help="the longest word to try")
    longest = parser.parse_args().longest
    print("ab?a?? gives", "".join(queue().run("ab?a??")))
    for eps in (0, 1e-5):
        for dtype in ("float32", "float64"):
            failure = first_failure(queue(dtype, eps), longest)
            result = f"first wrong at {failure:,} tokens" if failure else f"no failure found up to {longest:,} tokens"
            print(f"{dtype}, epsilon {eps:g}: {result}", flush=True)


if __name__ == "__main__":
    main()
