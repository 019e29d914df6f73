"""Words and languages that the tests of the proofs share."""

from itertools import accumulate, product
from string import ascii_letters

from rasp import automaton
from rasp.automata.tables import Budget


def words_up_to(alphabet, length):
    return ["".join(word) for size in range(1, length + 1) for word in product(alphabet, repeat=size)]


def bounded_dyck_pattern(depth):
    return "(a" * depth + "b)*" * depth


def from_effects(effects, accepting):
    """The automaton that starts in state 0, and in which the k-th letter sends state p to `effects[k][p]`."""
    rows = {state: dict(zip(ascii_letters, targets)) for state, targets in enumerate(zip(*effects))}
    fields = {"input_symbols": list(rows[0]), "transitions": rows, "initial_state": 0, "final_states": accepting}
    return automaton(fields)


def chain(steps, looking):
    """That many attention operations, which find "a" that many times. The last one gathers the verdict."""
    lines = ['@alphabet "a", "b"', "x(i) := Q_a(i)"]
    for step in range(steps - 1):
        back = {"left": True, "right": False, "turning": step < steps // 2}[looking]
        if looking == "turning" and step == steps // 2:
            lines += ["first(i) := x(i)", "x(i) := Q_a(i)"]
        lines.append(f"x(i) := Q_a(i) and exists [{'j < i' if back else 'j > i'}] x(j)")
    both = "first(j) and x(j)" if looking == "turning" else "x(j)"
    return "\n".join([*lines, f"y(i) := exists [True] ({both})"])


def values_of(sequence, letters):
    machine = sequence.whole(Budget())
    before = accumulate(letters, lambda state, letter: machine.left[state, letter], initial=0)
    after = list(accumulate(letters[:0:-1], lambda state, letter: machine.right[state, letter], initial=0))
    return [machine.values[machine.cells.codes[cell]] for cell in zip(before, letters, reversed(after))]
