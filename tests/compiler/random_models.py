"""Compiles random programs, and compares each model with its program.

For a long run: python -m tests.compiler.random_models COUNT [FIRST_SEED]
"""

import random
import sys
from collections import Counter

import rasp
from tests.compiler.agreement import first_difference, literal_difference, long_words, short_words, textbook
from tests.support.random_programs import random_program

LONGEST_TEXTBOOK_WORD = 200
LONGEST_WORD = 1500
MOST_PARAMETERS_AT_LENGTH = 200_000


def difference(program, model, rng):
    """On all short words, the literal evaluator against the textbook pass. On long ones, our own two as well."""
    if found := literal_difference(program, model, short_words(model.alphabet, 40)):
        return found
    reach = LONGEST_WORD if model.parameter_count <= MOST_PARAMETERS_AT_LENGTH else LONGEST_TEXTBOOK_WORD
    length = model.max_len if model.max_len and model.max_len <= reach else 100
    runs = []
    for word in [*short_words(model.alphabet, 6), *long_words(rng, model.alphabet, length)]:
        try:
            wanted = program.run(word).tolist()
        except rasp.RaspError:
            continue
        runs.append((word, wanted, model.run(word).tolist()))
        if len(word) <= LONGEST_TEXTBOOK_WORD or len(runs) % 4 == 0:
            runs.append((word, wanted, textbook(model, word)))
    return first_difference(model, runs)


def trial(seed):
    """The source, the options, and "compiled", "refused" or "differed" with what there is to say."""
    rng = random.Random(seed)
    source = random_program(rng, rng.choice(["rasp", "classic"]))
    options = {
        "attention": rng.choice(["hard", "softmax"]),
        "dtype": rng.choice(["float64", "float64", "float32"]),
        "max_len": rng.choice([8, 16, 32, 64, 100]),
    }
    program = rasp.parse(source)
    try:
        model = program.compile(**options)
    except rasp.RaspError as refusal:
        assert refusal.line and refusal.hint, f"{refusal}\n{source}"
        return source, options, "refused", refusal.message
    models = [model]
    if options["dtype"] == "float32":  # whose own limit is within reach
        try:
            models.append(program.compile(**options | {"max_len": None}))
        except rasp.RaspError:
            models.append(None)
    found = next(filter(None, (difference(program, model, rng) for model in models if model)), None)
    return source, options, "differed" if found else "compiled", found


if __name__ == "__main__":
    count, first = (*map(int, sys.argv[1:]), 0)[:2]
    outcomes = Counter()
    for seed in range(first, first + count):
        _, options, outcome, detail = trial(seed)
        outcomes[outcome] += 1
        if detail:
            print(seed, outcome, *options.values(), str(detail)[:160], flush=True)
    print(dict(outcomes))
