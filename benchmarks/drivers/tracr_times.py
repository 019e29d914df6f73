"""Measures Tracr. It runs under the Python that has Tracr, takes a JSON request and prints a JSON answer."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
from tracr.compiler import compiling, lib
from tracr.rasp import rasp

EXACTNESS = 10_000  # At the default of 100, most of these models are wrong on long words.


def program(name: str, max_len: int) -> Any:
    makers: dict[str, Callable[[], Any]] = {
        "length": lib.make_length,
        "hist": lib.make_hist,
        "reverse": lambda: lib.make_reverse(rasp.tokens),
        "sort": lambda: lib.make_sort(rasp.tokens, rasp.tokens, max_seq_len=max_len, min_key=1),
        "frac_prevs": lambda: lib.make_frac_prevs(rasp.tokens == "a"),
        "detect_pattern": lambda: lib.detect_pattern(rasp.tokens, "abc"),
        "shuffle_dyck": lambda: lib.make_shuffle_dyck(["()", "{}"]),
    }
    return makers[name]()


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def interpreted(name: str, word: list[Any]) -> dict[str, Any]:
    sequence = program(name, len(word))
    seconds, output = timed(lambda: sequence(word))
    return {"run": seconds, "output": output}


def compiled(name: str, word: list[Any], alphabet: list[Any]) -> dict[str, Any]:
    def build(sequence: Any, max_len: int) -> Any:
        return compiling.compile_rasp_to_model(
            sequence, set(alphabet), max_len, compiler_bos="BOS", mlp_exactness=EXACTNESS
        )

    build(rasp.Map(lambda token: token, rasp.tokens), 2)  # JAX starts up outside the timing.
    seconds, model = timed(lambda: build(program(name, len(word)), len(word)))
    passes = [timed(lambda: model.apply(["BOS", *word]).decoded)[0] for _ in range(12)]
    parameters = sum(tensor.size for tensor in jax.tree_util.tree_leaves(model.params))
    return {"compile": seconds, "run": min(passes), "parameters": parameters}


if __name__ == "__main__":
    request = json.load(sys.stdin)
    print(json.dumps(compiled(**request) if "alphabet" in request else interpreted(**request)))
