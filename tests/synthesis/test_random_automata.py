"""For a long run: python -m tests.synthesis.test_random_automata COUNT [SEED]"""

import random
import sys
from collections import Counter

import rasp
from rasp.synthesis.recognisers import recogniser_source
from tests.support.languages import from_effects
from tests.synthesis.support import assert_follows, assert_reads_well


def random_automaton(rng, most_states):
    """Uniform automata are seldom in the small classes, so moves often lead on, or into one of two sinks."""
    size, letters = rng.randint(2, most_states), rng.choice([1, 2, 2, 2, 3, 3, 7])
    lost, won, back = rng.choice([0, 0.3, 0.6]), rng.choice([0, 0, 0.1]), rng.choice([0, 1, 1, size])

    def target(state):
        anywhere = rng.randint(max(0, state - back), min(size - 1, state + 2))
        return rng.choices([anywhere, size, size + 1], [1, lost, won])[0]

    effects = [[*map(target, range(size)), size, size + 1] for _ in range(min(letters, 4))]
    effects += rng.choices(effects, k=letters - len(effects))
    return from_effects(effects, [*rng.sample(range(size), rng.randint(1, size - 1)), size + 1])


def forms_tried(count, seed, most_states):
    rng, forms = random.Random(seed), Counter()
    for _ in range(count):
        dfa = random_automaton(rng, most_states)
        found = rasp.classify(dfa)
        for dialect in [None, "crasp"][: 1 + found.crasp]:
            source = recogniser_source(dfa, dialect, 16)
            assert_follows(rasp.parse(source), dfa, 16 if "@max_len" in source else 40)
            assert_reads_well(source)
            forms[dialect or ("doubling" if "@max_len" in source else "cascade"), found.solvable] += 1
    return forms


def test_random_automata():
    forms = forms_tried(10, 0, 5)
    assert forms["cascade", True] == 10
    assert forms["crasp", True] > 3


if __name__ == "__main__":
    print(forms_tried(int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0, 9))
