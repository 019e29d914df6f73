"""Gives two words of 10,000 brackets to a Dyck-1 program and to its saved weights, and compares the verdicts.

usage: long_brackets.py PROGRAM MODEL
"""

import random
import sys

import rasp

LENGTH = 10_000


def balanced_word(rng: random.Random) -> str:
    brackets, depth = [], 0
    for left in range(LENGTH, 0, -1):
        opens = depth == 0 or (depth < left and rng.random() < 0.5)
        brackets.append("(" if opens else ")")
        depth += 1 if opens else -1
    return "".join(brackets)


def main(program_path: str, model_path: str) -> int:
    program, model = rasp.load(program_path), rasp.load_model(model_path)
    balanced = balanced_word(random.Random(0))
    # Moving the first bracket to the end keeps the counts equal, so counting alone cannot tell.
    words = {"balanced": balanced, "unbalanced": balanced[1:] + "("}
    print(f"{'word':<12}{'tokens':>7}  {'interpreter':<13}weights")
    agree = True
    for name, word in words.items():
        by_program, by_model = ("accept" if runner.accepts(word) else "reject" for runner in (program, model))
        print(f"{name:<12}{len(word):>7,}  {by_program:<13}{by_model}")
        agree &= bool((program.run(word) == model.run(word)).all())
    print("They agree at every position." if agree else "They DIFFER.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
