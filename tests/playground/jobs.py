"""Work that is done both natively and under Pyodide. Arguments and results are JSON."""

import json
import random
import warnings

import rasp
from playground.backend import answer


def _outcome(work):
    try:
        return work()
    except rasp.RaspError as error:
        return f"error: {error.message}"


def ask(question, **arguments):
    return json.loads(answer(question, json.dumps(arguments)))


def run(source, words, options=None, steps=None):
    """The values of a program, and with `options` those of its model. A number stands for a random word that long."""
    program = rasp.parse(source)
    words = [random.Random(0).choices(program.alphabet, k=word) if isinstance(word, int) else word for word in words]

    def values(runner):
        if steps:
            return [_outcome(lambda word=word: runner.generate(word, steps)) for word in words]
        return _outcome(lambda: [row.tolist() for row in runner.run_batch(words)])

    def of_model():
        model = program.compile(**options)
        return {"shape": repr(model), "values": values(model)}

    return {"program": values(program), "model": None if options is None else _outcome(of_model)}


def language(alphabet=None, regex=None, automaton=None):
    dfa = rasp.regex(regex, alphabet, syntax="python").to_dfa() if regex else rasp.automaton(automaton)
    classes = rasp.classify(dfa).as_dict()
    return {"classes": classes, "program": len(dfa) <= 8 and _outcome(lambda: rasp.synthesize(dfa).source)}


def perform(text):
    """A job is the name of a function above, and its arguments."""
    name, arguments = json.loads(text)
    with warnings.catch_warnings(action="ignore"):
        return json.dumps(_outcome(lambda: globals()[name](**arguments)))
