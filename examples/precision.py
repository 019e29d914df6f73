"""How many bits does a compiled transformer need, as its words grow longer?

    python examples/precision.py [--longest 4096] [--total] [--plot precision.svg]

Unique hard attention weighs a position 0 or 1, so it needs the same fractional bits at every length. Counting weighs
each of n positions 1/n, which takes about log2(n) bits to tell from 0.

Fractional bits are only half of it: a model that needs none may still hold the square of a position. `--total` counts
the integer bits and the sign too, for every program in this folder.
"""

import argparse
from itertools import cycle
from pathlib import Path

import numpy as np

import rasp

PROGRAMS = {"depth-2 Dyck (brasp)": "dyck_depth2.rasp", "majority": "majority.rasp", "Dyck-1": "dyck1.rasp"}
MOST_BITS = 32


def words(alphabet, length):
    """Words whose verdict hangs on a single token, shallow and deep, then a few random ones."""
    half = length // 2
    rng = np.random.default_rng(length)
    balanced = [[0, 1] * half, [0] * half + [1] * half, [0, 0, 1, 1] * (half // 2)]
    tipped = [word[:-1] + [0] for word in balanced] + [word[:-2] + [1, 1] for word in balanced]
    dipping = [[0, 1] * (half - 1) + [1, 0]]
    codes = balanced + tipped + dipping + rng.integers(2, size=(4, length)).tolist()
    if len(alphabet) > 2:  # Words with every token: in equal runs, in runs that are off by one, and at random.
        longest = max(1, length // len(alphabet))
        runs = [np.repeat(range(len(alphabet)), run)[:length] for run in {longest, max(1, longest - 1)}]
        codes += [*runs, *(word[1:] for word in runs), *rng.integers(len(alphabet), size=(2, length))]
    return [[alphabet[code] for code in word] for word in codes]


def least(is_right):
    """The least number of bits from which on the model is right. With fewer it may be right again, by luck."""
    return next((bits + 1 for bits in range(MOST_BITS, -1, -1) if not is_right(bits)), 0)


def least_bits(program, length, total):
    """The fractional bits that keep every position of every word tried right, or those, the integer bits and a sign."""
    model = program.compile(max_len=length)
    tried = words(model.alphabet, length)
    expected = np.concatenate(program.run_batch(tried))

    def is_right(precision, integer_bits=None):
        outputs = model.run_batch(tried, precision=precision, integer_bits=integer_bits)
        return (np.concatenate(outputs) == expected).all()

    fractional = least(is_right)
    return 1 + least(lambda bits: is_right(fractional, bits)) + fractional if total else fractional


def plot(lengths, needed, total, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for (name, bits), style in zip(needed.items(), cycle(["o-", "s-", "x--"])):
        axes.plot(lengths, bits, style, label=name, fillstyle="none")
    axes.set_xscale("log", base=2)
    axes.set_xticks(lengths, [f"{length:,}" for length in lengths])
    axes.yaxis.get_major_locator().set_params(integer=True)
    measure = "bits in all" if total else "fractional bits"
    axes.set(xlabel="tokens", ylabel=measure, title="The least precision that keeps a model right")
    axes.grid(alpha=0.3)
    axes.legend()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "precision"}):
        figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--longest", type=int, default=4096, help="the longest word to try, 4 or more")
    parser.add_argument("--total", action="store_true", help="count all the bits, for every example")
    parser.add_argument("--plot", metavar="FILE", help="also draw the table, as .svg, .png or .pdf")
    options = parser.parse_args()
    if options.longest < 4:
        parser.error("--longest must be 4 or more")
    lengths = [2**power for power in range(2, options.longest.bit_length())]
    print(f"{'tokens':20}", *(f"{length:5}" for length in lengths))
    needed = {}
    every = {path.stem: path.name for path in sorted(Path(__file__).parent.glob("*.rasp"))}
    for name, file in (every if options.total else PROGRAMS).items():
        program = rasp.load(Path(__file__).with_name(file))
        needed[name] = [least_bits(program, length, options.total) for length in lengths]
        print(f"{name:20}", *(f"{bits:5}" for bits in needed[name]), flush=True)
    if options.plot:
        try:
            plot(lengths, needed, options.total, options.plot)
        except ModuleNotFoundError:
            parser.exit(2, 'the plot needs matplotlib: pip install ".[plot]"\n')
        except (OSError, ValueError) as error:
            parser.exit(2, f"cannot write {options.plot}: {error}\n")


if __name__ == "__main__":
    main()
