"""Sizes, compile times and forward passes, against Tracr's."""

from __future__ import annotations

import random
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np

import rasp
from benchmarks.measuring import Bench, Row, require_same, seconds
from benchmarks.peers import RECORDED_MODELS
from benchmarks.workloads import compared_path, example
from rasp.compiler.driver import run_stages

WITH_NET = ("dyck1", "dyck2", "sort", "raspl/count", "decoders/addition", "decoders/busy_beaver5")
_NET_SECONDS = 0.02


def against_tracr(bench: Bench) -> Iterator[Row]:
    """seven programs of Tracr's library, compiled for softmax"""
    savings, growths = [], []
    for name, recorded in RECORDED_MODELS.items():
        bench.doing(f"compiling {name}")
        length = bench.size(recorded.max_len)
        model = _from_file(name, length)
        word = random.Random(0).choices(model.alphabet, k=length)
        program = rasp.load(compared_path(name))
        require_same(name, *(_comparable(runner.run(word)) for runner in (model, program)))
        tracr = bench.peers.tracr_model(name, word, model.alphabet)

        savings.append(tracr.parameters / model.parameter_count)
        growths.append(_from_file(name, 4096).parameter_count / _from_file(name, 64).parameter_count)
        detail = f"{model.parameter_count:,} against {tracr.parameters:,} at max_len {length}, {tracr.source}"
        yield Row(f"{name}: fewer parameters", savings[-1], detail)
        for what, work, theirs, target in (
            ("compiles faster", partial(_from_file, name, length), tracr.compile, 50),
            ("a forward pass is faster", partial(model.run, word), tracr.run, 20),
        ):
            (ours,) = bench.best(work)
            detail = f"{seconds(ours)} against {seconds(theirs)}, {tracr.source}"
            yield Row(f"{name}: {what}", theirs / ours, detail, at_least=target)
    yield Row("fewer parameters, geometric mean", geometric_mean(savings), at_least=300)
    yield Row("parameters at max_len 4,096 against 64, the worst", max(growths), at_most=1)
    yield _safety_net(bench)


def _safety_net(bench: Bench) -> Row:
    """It may take as long as the rest of compiling, or 20 ms."""
    shares = {}
    for name in WITH_NET[:1] if bench.quick else WITH_NET:
        bench.doing(f"the safety net of {name}")
        program = example(name)
        stages = partial(run_stages, program._built, max_len=256)
        rest, whole = bench.best(stages, partial(program.compile, max_len=256))
        shares[name] = (whole - rest) / max(rest, _NET_SECONDS), f"{seconds(whole - rest)} beside {seconds(rest)}"
    worst = max(shares, key=shares.__getitem__)
    share, detail = shares[worst]
    return Row("the safety net against its allowance, the worst", share, f"{worst}: {detail}", at_most=1)


def _from_file(name: str, max_len: int) -> rasp.Model:
    return rasp.load(compared_path(name)).compile("softmax", max_len)


def _comparable(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32) if values.dtype.kind == "f" else values
