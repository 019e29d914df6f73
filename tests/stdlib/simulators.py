"""Direct simulators, written from the textbook definitions. Each gives the tokens that the library should generate."""

from collections import Counter


def run_automaton(table, start, accepting, word):
    tokens, state = [], start
    for symbol in word:
        if symbol not in table.get(state, {}):
            return [*tokens, "reject"]
        state = table[state][symbol]
        tokens.append(f"[{state}]")
    return [*tokens[:-1], "accept" if state in accepting else "reject"]


def run_turing(table, start, blank, accepting, word, steps):
    """Also the verdict, which is None if the machine is still running."""
    tokens, state, head, tape = [], start, 0, dict(enumerate(word))
    for _ in range(steps):
        if tape.get(head, blank) not in table[state]:
            return [*tokens, "reject"], False
        written, move, state = table[state][tape.get(head, blank)]
        tape[head] = written
        head += {"L": -1, "R": 1, "S": 0}[move]
        tokens.append(f"{written}{move}{state}")
        if state in accepting or not table.get(state):
            return tokens, state in accepting
    return tokens, None


def run_counters(table, start, accepting, word, steps):
    tokens, state, counters = [], start, Counter(word)
    for _ in range(steps):
        operation, counter, *targets = table[state]
        sign = "+" if operation == "inc" else "-" if counters[counter] else "="
        counters[counter] += {"+": 1, "-": -1, "=": 0}[sign]
        state = targets[sign == "="]
        tokens.append(f"{counter}{sign}{state}")
        if state in accepting or state not in table:
            return tokens, state in accepting
    return tokens, None
