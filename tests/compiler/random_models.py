"""Compiles random programs, and compares each model with its program.

For a long run: python -m tests.compiler.random_models COUNT [FIRST_SEED]

It prints each seed that shows a fault, and fails if there is one or if too few models were compared. A seed fixes its
program and options, so runs over different ranges can go side by side, and a COUNT of 1 shows one trial in full.
"""

import argparse
import random
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import rasp
from tests.compiler.agreement import (
    NothingCompared,
    first_difference,
    is_wrong_model,
    literal_runs,
    long_words,
    printed,
    short_words,
    textbook,
)
from tests.support.random_edges import random_edge_decoder, random_edge_program
from tests.support.random_programs import random_decoder, random_program

LONGEST_TEXTBOOK_WORD = 200
LONGEST_WORD = 1500
MOST_PARAMETERS_AT_LENGTH = 200_000
FAULTS = ("differed", "caught", "crashed")
# Each family's generator, and the share of its programs that must compile and be compared.
FAMILIES = {
    "rasp": (lambda rng: random_program(rng, "rasp"), 0.85),
    "classic": (lambda rng: random_program(rng, "classic"), 0.85),
    "decoder": (random_decoder, 0.85),
    "edges": (random_edge_program, 0.5),
    "edge decoder": (random_edge_decoder, 0.75),
}
ROTATION = ("rasp", "edges", "classic", "edges", "decoder", "edges", "edge decoder", "edges")


class Trial(NamedTuple):
    """`outcome` is "equal", "refused", "faulted" (on every word), or one of FAULTS.

    "caught" is a wrong model that the compiler's own check of its result stopped. The user was spared, but a
    construction is wrong, and may be wrong elsewhere on words that the check does not try.
    """

    source: str
    options: dict
    outcome: str
    detail: object = None


def interpreted(program, words):
    """Each word on which the program has no fault, with its values."""
    with suppress(rasp.RaspError):
        return list(zip(words, (values.tolist() for values in program.run_batch(words))))
    sound = []
    for word in words:
        with suppress(rasp.RaspError):
            sound.append((word, program.run(word).tolist()))
    return sound


def generated(runner, prompt, steps):
    tokens = []
    with suppress(rasp.OutOfSteps):
        tokens += runner.stream(prompt, steps)
    return printed(tokens)


def generation_runs(program, model, prompts):
    """What both generate, as it prints. One that halts sooner is padded, so that it shows as a difference."""
    runs = []
    for prompt in prompts:
        steps = min(6, (model.max_len or LONGEST_WORD) - len(prompt))
        try:
            want = generated(program, prompt, steps)
        except rasp.RaspError:
            continue
        runs.append((prompt, *([*tokens, *[""] * steps][:steps] for tokens in (want, generated(model, prompt, steps)))))
    return runs


def difference(program, model, rng, thorough=True):
    """The interpreter against the model, on all short words and on the worst of the longest.

    The literal evaluator and the textbook pass, which are slow, take the same words if `thorough`, and else a few.
    """
    reach = LONGEST_WORD if model.parameter_count <= MOST_PARAMETERS_AT_LENGTH else LONGEST_TEXTBOOK_WORD
    length = model.max_len if model.max_len and model.max_len <= reach else min(100, model.max_len or 100)
    short = [word for word in short_words(model.alphabet, 40) if len(word) <= length]
    long = list(long_words(rng, model.alphabet, length))
    few = [*rng.sample(short, min(2, len(short))), long[-3][:6]]
    runs = literal_runs(program, model, [*short, few[-1]] if thorough else few)
    if sound := interpreted(program, [*short, *long]):
        words = [word for word, _ in sound]
        outputs = map(model.run, words) if thorough else model.run_batch(words)
        runs += [(word, want, got.tolist()) for (word, want), got in zip(sound, outputs)]
    for index, (word, want) in enumerate(sound[-len(long) :] if thorough else sound[-1:]):
        if len(word) <= LONGEST_TEXTBOOK_WORD or (thorough and index % 4 == 0):
            runs.append((word, want, textbook(model, word)))
    if program._built.next:
        runs += generation_runs(program, model, few)
    return first_difference(model, runs)


def judged(source, options, rng, thorough=True):
    program = rasp.parse(source)
    try:
        model = program.compile(**options)
    except rasp.RaspError as refusal:
        if is_wrong_model(refusal):
            return Trial(source, options, "caught", refusal.message)
        placed = refusal.line or options["max_len"] is None
        assert placed and refusal.hint, f"a refusal names a line and a way out: {refusal}\n{source}"
        return Trial(source, options, "refused", refusal.message)
    try:
        found = difference(program, model, rng, thorough)
    except NothingCompared:
        return Trial(source, options, "faulted")
    return Trial(source, options, "differed" if found else "equal", found)


def trial(seed, family=None, thorough=True):
    rng = random.Random(seed)
    family = family or rng.choice(["rasp", "classic"])
    source = FAMILIES[family][0](rng)
    options = {
        "attention": rng.choice(["hard", "softmax"]),
        "dtype": rng.choice(["float64", "float64", "float32"]),
        "max_len": rng.choice([8, 16, 40] if "edge" in family else [8, 16, 32, 64, 100]),
    }
    try:
        result = judged(source, options, rng, thorough)
        # The limit of float32 is within reach, but finding it takes a dozen compiles.
        if result.outcome == "equal" and options["dtype"] == "float32" and (thorough or rng.random() < 0.25):
            at_its_limit = judged(source, options | {"max_len": None}, rng, thorough)
            return at_its_limit if at_its_limit.outcome in FAULTS else result
    except Exception:
        return Trial(source, options, "crashed", traceback.format_exc())
    return result


def meets_floor(family, outcomes):
    return outcomes["equal"] >= FAMILIES[family][1] * outcomes.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", type=int)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    parser.add_argument("--family", choices=FAMILIES, help="only programs of this family")
    parser.add_argument("--refusals", action="store_true", help="print each refusal too")
    arguments = parser.parse_args()
    tallies = {family: Counter() for family in FAMILIES}
    seconds = Counter()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        family, start = arguments.family or ROTATION[seed % len(ROTATION)], time.process_time()
        source, options, outcome, detail = trial(seed, family, thorough=False)
        tallies[family][outcome] += 1
        seconds[family] += time.process_time() - start
        if arguments.count == 1:
            print(source, options, outcome, detail or "", sep="\n")
        elif outcome in FAULTS or (arguments.refusals and outcome == "refused"):
            print(seed, family, outcome, *options.values(), str(detail).splitlines()[-1][:160], flush=True)
    for family, outcomes in tallies.items():
        if outcomes:
            print(f"{family}: {dict(outcomes)} in {seconds[family]:.0f} s of CPU")
    total = sum(tallies.values(), Counter())
    print(f"all: {dict(total)}")
    low = [
        family for family, outcomes in tallies.items() if outcomes.total() >= 50 and not meets_floor(family, outcomes)
    ]
    if low:
        print("too few models were compared in:", ", ".join(low))
    return int(bool(low) or any(total[fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
