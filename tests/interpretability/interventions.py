"""A textbook forward pass that keeps each part's output apart, and the experiments that researchers run on one."""

import numpy as np

from rasp.runners import runner_of
from tests.support.literal import literal_values
from tests.support.plain_forward import MASKS, attend, normed


def run_by_parts(model, word, edit=lambda part, output: output, source=lambda part, end, output: output):
    """The answers of each readout, and what each part wrote.

    `edit` may change what a part writes, and `source` what one end of an edge gets from it.
    """
    meta, w = runner_of(model).weights.header, model.tensors
    start = [len(meta["alphabet"])] if meta["bos"] else []
    x = w["embed.W_E"][start + [list(model.alphabet).index(token) for token in word]]
    p = np.arange(len(x))
    for row, feature in enumerate(meta["positions"]):
        value = p ** feature["power"] if "power" in feature else p % feature["mod"] == feature["rest"]
        x = x + value.astype(x.dtype)[:, None] * w["embed.W_pos"][row]
    written = {"embed": edit("embed", x + w["embed.table"][: len(x)] if "embed.table" in w else x)}

    def read(end, norm):
        return normed((meta, w), norm, sum(source(part, end, output) for part, output in written.items()))

    for number, heads in enumerate(meta["layers"]):
        outputs = {}
        for index, head in enumerate(heads):
            name, norm = f"layers.{number}.heads.{index}", f"layers.{number}.attention_norm"
            q, k, v = (read(f"{name}.{end}", norm) @ w[f"{name}.W_{end.upper()}"] for end in "qkv")
            mixed = attend(q @ k.T / q.shape[1] ** 0.5, MASKS[head["mask"]](p, p[:, None]), v, head["weighting"])
            outputs[name] = edit(name, mixed @ w[f"{name}.W_O"])
        written |= outputs
        if f"{(name := f'layers.{number}.ffn')}.W_in" in w:
            neurons = np.maximum(read(name, f"{name}_norm") @ w[f"{name}.W_in"] + w[f"{name}.b_in"], 0)
            written[name] = edit(name, neurons @ w[f"{name}.W_out"] + w[f"{name}.b_out"])
    answers = {}
    for name, how in meta["readouts"].items():
        y = (read(name, "final_norm") @ w[f"readouts.{name}.W"] + w[f"readouts.{name}.b"])[len(start) :]
        numbers = {"boolean": y[:, 0] >= 0, "integer": np.rint(y[:, 0]), "real": y[:, 0]}
        answers[name] = [how["labels"][k] for k in y.argmax(1)] if "labels" in how else numbers[how["kind"]].tolist()
    return answers, written


def with_only(model, edges, word, other):
    """The answers on `word`, where every edge but those carries its value from `other`."""
    _, theirs = run_by_parts(model, other)
    return run_by_parts(model, word, source=lambda part, end, own: own if (part, end) in edges else theirs[part])[0]


def model_with_swap(model, name, word, other, whole=False):
    """The answers on `word` with a location, or the whole output of its part, taken from `other`."""
    location, (_, theirs) = model.locations[name], run_by_parts(model, other)

    def edit(part, own):
        if part != location.part:
            return own
        return theirs[part] if whole else own + (theirs[part] - own) @ location.basis @ location.basis.T

    return run_by_parts(model, word, edit)[0]


def program_with_swap(program, name, word, other):
    """What the program gives on `word` if that sequence has its values from `other`. None stands for a fault."""
    built = runner_of(program).built
    roots = {"output": built.output.node} | ({"next": built.next.node} if built.next else {})
    node = built.sequences[name].node
    theirs = {node: literal_values([node], other, built.token_carriers)[node]}
    values = literal_values(list(roots.values()), word, built.token_carriers, theirs)
    return {readout: values[root] for readout, root in roots.items()}
