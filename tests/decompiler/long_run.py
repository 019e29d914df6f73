"""`python -m tests.decompiler.long_run COUNT [FIRST_SEED]` runs random models beside their programs.

Each decompiled program runs beside the textbook pass. The models are compiled `brasp` and `crasp` programs in both
attentions and dtypes, the same with one weight edited, and dense random weights. It also edits single weights of
majority, Dyck-1 and aⁿbⁿcⁿ, and holds each verdict of `verify` to brute force.
"""

import random
import sys
from collections import Counter

import numpy as np

import rasp
from tests.decompiler.checks import assert_agrees, edited, textbook
from tests.proofs.test_compiled_weights import EXAMPLES
from tests.proofs.test_weights_machine import random_weights
from tests.support.languages import words_up_to
from tests.support.random_programs import random_program

EDITS = [1, -1, 2, 0.5, -3, 0.3, lambda x: 0, lambda x: -x, lambda x: x / 2**20, lambda x: x * 3]


def compiled(seed, dialect):
    rng = random.Random(seed)
    program = rasp.parse(random_program(rng, dialect))
    return program.compile(rng.choice(["hard", "softmax"]), dtype=rng.choice(["float32", "float64"]))


def averaging(seed):
    """Dense weights, whose heads mostly have no scores, and so attend evenly."""
    rng = np.random.default_rng(seed)
    weights = random_weights(rng, [1, -1, 2, 0.5, 1, -1, 3])
    header, tensors = dict(weights.header), dict(weights.tensors)
    header["max_len"] = int(rng.choice([5, 30, 1000]))
    for layer, heads in enumerate(header["layers"]):
        for index, head in enumerate(heads):
            head["weighting"] = str(rng.choice(["average", "average", "softmax", head["weighting"]]))
            name = f"layers.{layer}.heads.{index}.W_Q"
            tensors[name] = tensors[name] * int(rng.choice([0, 0, 1, 4096]))
    return rasp.Model.from_tensors(header, tensors)


MAKERS = {
    "brasp": lambda seed: compiled(seed, "brasp"),
    "crasp": lambda seed: compiled(seed, "crasp"),
    "edited crasp": lambda seed: edited(compiled(seed, "crasp"), np.random.default_rng(seed), EDITS),
    "dense, unique": lambda seed: rasp.Model(random_weights(np.random.default_rng(seed), [1, -1, 2, 0.5, 1, -1, 0.1])),
    "dense, averaging": averaging,
}


def outcome(kind, seed):
    try:
        model = MAKERS[kind](seed)
    except rasp.RaspError:
        return "not compiled"
    try:
        program = rasp.decompile(model)
    except rasp.RaspError as refusal:
        assert refusal.message.startswith("no program can be read"), (kind, seed)
        assert not rasp.verify(model, model, search_length=1).proved, (kind, seed, refusal.message)
        return refusal.message
    assert_agrees(program, model, np.random.default_rng(seed))
    return "read" if program._built.max_len in (None, model.max_len) else "read, to a shorter length"


def edited_verdict(seed):
    """The model takes no longer words than those that are tried, so brute force knows the whole truth."""
    rng = np.random.default_rng(seed)
    source = rasp.load(EXAMPLES / f"{rng.choice(['majority', 'dyck1', 'anbncn'])}.rasp")
    longest = 5 if len(source.alphabet) > 2 else 7
    model = source.compile(str(rng.choice(["hard", "softmax"])), longest, str(rng.choice(["float32", "float64"])))
    model, words = edited(model, rng, EDITS), words_up_to(source.alphabet, longest)
    result = rasp.verify(source, model)
    wrong = (word for word, ours in zip(words, source.run_batch(words)) if textbook(model, word) != ours.tolist())
    assert len(result.counterexample or ()) == len(next(wrong, ())), seed
    return "proved" if result.proved else "searched" if result.equal else "different"


if __name__ == "__main__":
    count, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    print("edited examples", Counter(map(edited_verdict, range(first, first + count))))
    for kind in MAKERS:
        print(kind)
        for text, times in Counter(outcome(kind, seed) for seed in range(first, first + count)).most_common():
            print(f"{times:6} {text}")
