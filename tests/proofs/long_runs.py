"""Holds the provers to the literal evaluator on random programs and mutants.

For a long run: python -m tests.proofs.long_runs FIRST_SEED COUNT
"""

import sys
from collections import Counter

from rasp.proofs import word_search
from tests.proofs.test_counters import check_mutants, check_systems
from tests.proofs.test_finite_counts import check_random_programs

if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    seeds = range(first, first + count)
    word_search._QUICK_TOKENS = 0  # so that running short words cannot cover for a prover
    print(f"{check_systems(seeds)} of {count} programs had a counter system, and it was right", flush=True)
    print(f"{check_random_programs(seeds)} of {count} programs had a bimachine, and it was right", flush=True)
    print(f"mutants, none with a wrong verdict: {dict(Counter(check_mutants(seeds[::2], length=4)))}")
