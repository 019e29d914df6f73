"""The figures of docs/interpretability.md: `python -m benchmarks.realistic [PROGRAM...]`. It needs torch.

For each example it compiles a realistic model for 32 tokens, and counts the positions that stay right after the weights
are disturbed in three ways. It also finds the largest max_len that compiles.
"""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

import rasp

EXAMPLES = Path(__file__).parent.parent / "examples"
LENGTH, NOISE, NOISE_DRAWS, STEPS, RATE, BATCH = 32, 1e-4, 3, 100, 1e-5, 4
TRAINING_WORDS = TEST_WORDS = 64
_LENGTHS = (40, 48, 64, 96, 128, 192, 256)


def sample(model: rasp.Model, count: int, rng: np.random.Generator) -> list[list[Any]]:
    """Half of the words are lopsided, which takes counts to their extremes."""
    symbols = len(model.alphabet)
    odds = (rng.dirichlet(np.full(symbols, 0.3 if number % 2 else 10)) for number in range(count))
    return [[model.alphabet[code] for code in rng.choice(symbols, model.max_len, p=row)] for row in odds]


def with_noise(model: rasp.Model, size: float, rng: np.random.Generator) -> rasp.Model:
    def noisy(tensor: Any) -> Any:
        return tensor + size * np.sqrt(np.mean(tensor**2)) * rng.standard_normal(tensor.shape)

    return model.with_tensors({name: noisy(tensor) for name, tensor in model.tensors.items()})


def in_bfloat16(model: rasp.Model) -> rasp.Model:
    rounded = {name: torch.tensor(tensor).bfloat16().float().numpy() for name, tensor in model.tensors.items()}
    return model.with_tensors(rounded)


def trained(model: rasp.Model, rng: np.random.Generator) -> rasp.Model:
    """After Adam on the cross-entropy of every readout against its right answers, with all weights free."""
    module = model.to_torch()
    optimizer = torch.optim.Adam(module.parameters(), RATE)
    outputs = ["output", "next"] if "readouts.next.W" in model.tensors else ["output"]
    ids = module.encode(sample(model, TRAINING_WORDS, rng))
    with torch.no_grad():  # the model equals its program, and gives each answer as the number of its label
        wanted = {output: module(ids, output).argmax(-1) for output in outputs}
    for _ in range(STEPS):
        batch = torch.from_numpy(rng.choice(TRAINING_WORDS, BATCH))
        optimizer.zero_grad()
        for output in outputs:
            loss: Any = torch.nn.functional.cross_entropy(module(ids[batch], output).mT, wanted[output][batch])
            loss.backward()
        optimizer.step()
    return model.with_tensors({name: tensor.detach().numpy() for name, tensor in module.state_dict().items()})


def accuracy(changed: rasp.Model, program: rasp.Program, model: rasp.Model, words: Sequence[Sequence[Any]]) -> float:
    right = np.concatenate(changed.run_batch(words)) == np.concatenate(program.run_batch(words))
    if "readouts.next.W" in model.tensors:
        right &= np.concatenate(changed.run_batch(words, "next")) == np.concatenate(model.run_batch(words, "next"))
    return float(right.mean())


def longest(compiled: Callable[[int], object]) -> int:
    def refused(length: int) -> bool:
        try:
            compiled(length)
        except rasp.RaspError:
            return True
        return False

    return (LENGTH, *_LENGTHS)[bisect_left(_LENGTHS, True, key=refused)]


def row(path: Path) -> list[str]:
    program, rng = rasp.load(path), np.random.default_rng(0)
    model = program.compile(style="realistic", max_len=LENGTH)
    words = sample(model, TEST_WORDS, rng)
    noisy = min(accuracy(with_noise(model, NOISE, rng), program, model, words) for _ in range(NOISE_DRAWS))
    others = [accuracy(changed, program, model, words) for changed in (trained(model, rng), in_bfloat16(model))]
    return [
        f"`{path.stem}`",
        str(len((model.explanation or {})["layers"])),
        str(model.tensors["embed.W_E"].shape[1]),
        f"{model.parameter_count:,}",
        f"{max(np.abs(tensor).max() for tensor in model.tensors.values()):.0f}",
        f"{model.noise_allowed:.1e}",
        *(f"{np.floor(1000 * share) / 10:g}%" for share in (noisy, *others)),
        f"{longest(lambda length: program.compile(style='realistic', max_len=length)):,}",
    ]


def main() -> None:
    torch.set_num_threads(1)
    named = [*sorted(EXAMPLES.glob("*.rasp")), *sorted(EXAMPLES.glob("languages/*.rasp"))]
    titles = "Program,Layers,Width,Parameters,Largest weight,Noise allowed,Noise 10⁻⁴,Adam,bfloat16,Largest `max_len`"
    for cells in (titles.split(","), ["---"] * 10):
        print("|", " | ".join(cells), "|")
    for path in list(map(Path, sys.argv[1:])) or [*named, EXAMPLES / "decoders" / "parity.rasp"]:
        print("|", " | ".join(row(path)), "|", flush=True)


if __name__ == "__main__":
    main()
