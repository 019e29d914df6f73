"""Each section takes a `Bench` and yields its rows. Its docstring is its heading."""

from collections.abc import Callable, Iterator

from benchmarks.measuring import Bench, Row
from benchmarks.sections import (
    compiler,
    conditions,
    generation,
    interpreter,
    languages,
    loading,
    proofs,
    sampling,
    weights,
)

SECTIONS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "interpreter": interpreter.long_words,
    "conditions": conditions.shapes,
    "batches": interpreter.batches,
    "peers": interpreter.against_peers,
    "weights": weights.long_words,
    "largest": weights.largest,
    "softmax": weights.softmax,
    "compiler": compiler.against_tracr,
    "generation": generation.busy_beaver,
    "proofs": proofs.chains,
    "counting": proofs.counting,
    "classes": languages.classes,
    "sampling": sampling.dyck_words,
    "large": loading.large_programs,
    "startup": loading.startup,
}
