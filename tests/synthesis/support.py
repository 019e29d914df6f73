import random
import re


def assert_follows(runner, dfa, length=24):
    """At every position of walks that mostly keep out of sinks, against the table in plain Python."""
    rng, words, expected = random.Random(0), [], []
    onward = [[k for k, to in enumerate(row) if set(dfa.transitions[to]) != {to}] for row in dfa.transitions]
    for _ in range(30):
        state, word, verdicts = 0, [], []
        for _ in range(length):
            stays_out = onward[state] and rng.random() < 0.95
            letter = rng.choice(onward[state]) if stays_out else rng.randrange(len(dfa.alphabet))
            state = dfa.transitions[state][letter]
            word.append(dfa.alphabet[letter])
            verdicts.append(state in dfa.accepting)
        words.append(word)
        expected.append(verdicts)
    assert [values.tolist() for values in runner.run_batch(words)] == expected


def assert_reads_well(source):
    """Each sequence has a comment and a reader, and the comments name only sequences that exist."""
    lines = source.splitlines()
    defined = {line.partition("(")[0]: place for place, line in enumerate(lines) if re.match(r"\w+\(i\) :=", line)}
    assert list(defined)[-1] == "accept"
    code = "\n".join(line for line in lines if not line.startswith("#"))
    for name, place in defined.items():
        assert lines[place - 1].startswith("# "), f"{name} has no comment"
        assert name == "accept" or len(re.findall(rf"\b{name}\(", code)) > 1, f"{name} is unused"
    assert set(re.findall(r"`(\w+)`", source)) <= set(defined)


def dialect_line(program):
    return re.search("^@dialect (.*)", program.source, re.MULTILINE)[1]
