"""`s("abc")` as a list. It is run only when a program computes with it: most are written just to be shown."""

from __future__ import annotations

from rasp.builder.site import SyntaxSite
from rasp.builder.values import Application, Sop, Value
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.graph.nodes import Attend, walk

_STEPS_PER_NODE = 20
_TOKENS_PER_STEP = 100
_PAIRS_PER_STEP = 200


def computed(site: SyntaxSite, value: Value) -> Value:
    """The values of an application, a row per position for a selector. Anything else is returned as it is."""
    if type(value) is not Application:
        return value
    results = site.workshop.results
    if id(value) not in results:
        results[id(value)] = value, _run(site, value)
    return results[id(value)][1]


def _run(site: SyntaxSite, application: Application) -> list[Value]:
    from rasp.interpreter import Evaluation

    target, length = application.target, len(application.word)
    nodes = list(walk([target.node]))
    pairs = length * length * sum(node.pairwise or isinstance(node, Attend) for node in nodes)
    copying = len(site.graph) // _TOKENS_PER_STEP
    site.spend(copying + len(nodes) * (_STEPS_PER_NODE + length // _TOKENS_PER_STEP) + pairs // _PAIRS_PER_STEP)
    site.allocate(length if isinstance(target, Sop) else length * length)
    try:
        evaluation = Evaluation(Built(site.graph, site.source, spaced=site.workshop.spaced), application.word)
        if not isinstance(target, Sop):
            return list(evaluation.grid(target.node).tolist())
        evaluation.require(target.node)
        values = evaluation.values(target.node)
    except RaspError as error:
        raise site.error(error.message, error.hint) from None
    for value in set(values):
        site.keep(value)
    return values
