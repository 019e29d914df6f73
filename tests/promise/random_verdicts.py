"""Holds what `verify` says of two nearly equal programs against the literal evaluator, on every short word.

For a long run: python -m tests.promise.random_verdicts COUNT [FIRST_SEED]
"""

import random
import sys
import traceback
from collections import Counter

import rasp
from tests.compiler.agreement import TOLERANCE, agree, is_wrong_model, literal_next, printed, real_slack, short_words
from tests.support.literal import literal_run
from tests.support.random_edges import random_pair

FAULTS = ("false", "caught", "crashed")


def outputs(side, word):
    """The output, and then a decoder's next tokens as they print. None if a program has a fault."""
    if isinstance(side, rasp.Model):
        tokens = printed(side.run(word, "next").tolist()) if "next" in side._weights.readouts else []
        return side.run(word).tolist(), tokens
    values, tokens = literal_run(side._built, word), literal_next(side, word) if side._built.next else []
    return None if None in values or None in tokens else (values, tokens)


def differ(one, other, compared, slack):
    if one is None or other is None:
        return one is not other
    cut = slice(-1 if compared == "verdicts" else None, None)
    return one[1] != other[1] or not all(agree(a, b, slack) for a, b in zip(one[0][cut], other[0][cut], strict=True))


def falsehood(a, b, result):
    """What is untrue in the result, if anything. Only a model may differ from a program where that has a fault."""
    has_model = isinstance(b, rasp.Model)
    if result.all_skipped:
        words = short_words(a.alphabet, 30)
        sound = (word for word in words for side in ([a] if has_model else [a, b]) if outputs(side, word))
        return next((f"{word} has no fault" for word in sound), None)
    if not result.equal:
        one, other = (outputs(side, result.counterexample) for side in (a, b))
        if (has_model and one is None) or not differ(one, other, result.compared, 0):
            return f"{result.counterexample} is no counterexample"
        return None
    runs = [(word, outputs(a, word), outputs(b, word)) for word in short_words(a.alphabet, 30)]
    runs = [run for run in runs if run[1] or not has_model]
    sound = [value for _, one, _ in runs if one for value in one[0]]
    if result.proved and not sound and has_model:
        return "proved, though every short word was skipped"
    slack = max(real_slack(b, sound), TOLERANCE[b._weights.dtype.name]) if has_model else TOLERANCE["float64"]
    return next((f"they differ on {word}" for word, *both in runs if differ(*both, result.compared, slack)), None)


def trial(seed):
    """The sources, and "proved", "searched", "different", "refused" or one of FAULTS, with what there is to say."""
    rng = random.Random(seed)
    sources = random_pair(rng)
    a, b = map(rasp.parse, sources)
    try:
        if rng.random() < 0.4:
            b = b.compile(dtype=rng.choice(["float64", "float32"]))
        result = rasp.verify(a, b, search_length=5)
    except rasp.RaspError as refusal:
        return sources, "caught" if is_wrong_model(refusal) else "refused", refusal.message
    except Exception:
        return sources, "crashed", traceback.format_exc(limit=-1)
    if untrue := falsehood(a, b, result):
        return sources, "false", f"{untrue}: {result!r} against a {type(b).__name__}"
    return sources, "proved" if result.proved else "searched" if result.equal else "different", None


if __name__ == "__main__":
    count, first = (*map(int, sys.argv[1:]), 0)[:2]
    outcomes = Counter()
    for seed in range(first, first + count):
        sources, outcome, detail = trial(seed)
        outcomes[outcome] += 1
        if outcome in FAULTS:
            print(seed, detail, *sources, sep="\n", flush=True)
    print(dict(outcomes))
    sys.exit(any(outcomes[fault] for fault in FAULTS))
