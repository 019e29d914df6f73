"""A stock Hugging Face checkpoint: a GPT-2, its tokenizer and its generation config, in one folder.

`gpt2` or `gpt2_normed` makes the tensors. GPT-2 does not round as the model does, so before anything is written the
checkpoint is run on random words, and refused if it gives another output.
"""

from __future__ import annotations

import copy
import json
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from transformers import GenerationConfig, GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from rasp.errors import RaspError
from rasp.export import gpt2, gpt2_normed
from rasp.export.choices import readout_name, tabled_length
from rasp.export.vocabulary import NEVER, Vocabulary
from rasp.transformer import forward
from rasp.transformer.floats import format_of
from rasp.transformer.weights import Array, Readout, Weights
from rasp.words import token_text

_TRIALS = ((16, 128), (2, 1024))  # so many words, of so many tokens
_MARGIN = 16  # Rounding is magnified this much in the trial, to allow for longer words and other processors.
_ROUNDING = 1e-12


def write(weights: Weights, path: str | os.PathLike[str], output: str | None, max_len: int | None) -> None:
    name = "next" if output is None and "next" in weights.readouts else readout_name(weights, output)
    readout, length = weights.readouts[name], tabled_length(weights, max_len)
    labelled = _with_labels(readout)
    vocabulary = Vocabulary(weights, map(token_text, labelled.labels))
    if weights.norms:
        converted = gpt2_normed.convert(weights, length, labelled, vocabulary)
    else:
        converted = gpt2.convert(weights, length, *vocabulary.unembedding(labelled))
    special = {
        "bos_token_id": vocabulary.ids[vocabulary.start] if vocabulary.start else None,
        "pad_token_id": vocabulary.ids[vocabulary.padding],
        "eos_token_id": vocabulary.halt_ids or None,
    }
    config = GPT2Config(
        **converted.settings,
        **special,
        architectures=["GPT2LMHeadModel"],
        activation_function="relu",
        tie_word_embeddings=False,
        attn_pdrop=0.0,
        embd_pdrop=0.0,
        resid_pdrop=0.0,
        # Some versions of `pipeline` sample whatever the generation config says, but they obey this.
        task_specific_params={"text-generation": {"do_sample": False}},
    )
    columns = [vocabulary.ids[token_text(label)] for label in labelled.labels]
    _try_out(weights, readout, length, _roughest(config, converted), columns)
    config.rasp = {
        "readout": weights.header["readouts"][name],
        "max_len": length,
        "caveat": weights.caveat,
        "places": converted.places,
        **{key: weights.header.get(key) for key in ("alphabet", "residual", "source")},
    }
    tokenizer = PreTrainedTokenizerFast(
        **vocabulary.tokenizer_arguments(),
        model_max_length=config.n_positions,
        padding_side="left" if name == "next" else "right",  # `generate` needs the first, a plain call the second
    )
    generation = GenerationConfig(**special, do_sample=False, max_length=config.n_positions)
    tensors = converted.tensors if weights.norms else {key: _narrowest(own) for key, own in converted.tensors.items()}
    _save(path, [config, generation, tokenizer], safetensors.numpy.save(tensors, {"format": "pt"}))


def _narrowest(tensor: Array) -> Array:
    """In the smallest type that holds it exactly. Loading widens every tensor to the config's dtype again."""
    with np.errstate(over="ignore", under="ignore"):
        copies = (tensor.astype(dtype) for dtype in (np.float16, np.float32))
        return next((narrow for narrow in copies if np.array_equal(narrow, tensor)), tensor)


def _with_labels(readout: Readout) -> Readout:
    """The readout as logits of tokens. `<false>` has the logit 0, and comes second so that a tie is true."""
    if readout.kind == "boolean":
        return Readout("symbol", ("<true>", "<false>"), np.pad(readout.W, ((0, 0), (0, 1))), np.pad(readout.b, (0, 1)))
    return readout if readout.labels else Readout(readout.kind, ("<value>",), readout.W, readout.b)


def _roughest(config: GPT2Config, converted: gpt2.Gpt2) -> GPT2LMHeadModel:
    """The checkpoint under eager attention, which rounds the most, and with that rounding magnified."""

    def magnify(projection: object, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        error = inputs[0] - inputs[0].round()  # A mean of equal integers should be that integer.
        return inputs[0] + _MARGIN * error * (error.abs() < _ROUNDING)

    with torch.device("meta"):
        model = GPT2LMHeadModel(copy.deepcopy(config))
    model.set_attn_implementation("eager")
    for block in model.transformer.h:
        block.attn.c_proj.register_forward_pre_hook(magnify)
    model.load_state_dict({name: torch.from_numpy(tensor) for name, tensor in converted.tensors.items()}, assign=True)
    return model.eval()


def _try_out(weights: Weights, readout: Readout, length: int, model: GPT2LMHeadModel, columns: list[int]) -> None:
    """GPT-2 rounds a mean differently, and `generate` rounds logits to float32. Refuses weights that feel either."""
    rng = np.random.default_rng(0)
    for words, tokens in _TRIALS:
        odds = rng.dirichlet(np.ones(len(weights.alphabet)), words)
        codes = np.stack([rng.choice(len(row), min(tokens, length), p=row) for row in odds])
        expected = forward.run(weights, codes.ravel(), np.full(words, codes.shape[1]), readout)
        with torch.no_grad():
            logits = model(torch.from_numpy(forward.with_start(weights, codes))).logits.numpy()
        if not _agrees(readout, logits[:, weights.bos :, columns].reshape(codes.size, -1), expected):
            raise RaspError(
                "GPT-2 cannot hold this model exactly: its rounding can change the output",
                hint=f'compile in float64 with a small max_len, such as {min(length, 1024)}, or export to "onnx"',
            )


def _agrees(readout: Readout, logits: Array, expected: Array) -> bool:
    if not (np.abs(logits) < -NEVER).all():
        return False
    if readout.kind == "symbol":
        return np.array_equal(readout.labelled(logits.astype(np.float32).argmax(1)), expected)
    if readout.kind == "real":
        allowed = format_of(expected.dtype).tolerance * np.abs(expected).max()
        return bool(np.abs(logits[:, 0] - expected).max() <= allowed)
    return np.array_equal(logits[:, 0] >= 0 if readout.kind == "boolean" else np.rint(logits[:, 0]), expected)


def _save(path: str | os.PathLike[str], parts: list[Any], tensors: bytes) -> None:
    """A new folder appears whole. In one that exists, other files stay, and ours change once all are written."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_dir():
            raise RaspError(f"cannot write {path}: a checkpoint is a folder, and that is a file")
        draft = (target if target.exists() else target.parent) / f".rasp-{os.urandom(8).hex()}.tmp"
        draft.mkdir()
        try:
            (draft / "model.safetensors").write_bytes(tensors)
            for part in parts:
                part.save_pretrained(draft)
            if draft.parent == target:
                _spare_other_files(draft, target)
                _move_files(draft, target)
            else:
                draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except (OSError, ValueError) as error:
        raise RaspError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def _spare_other_files(draft: Path, target: Path) -> None:
    """Names such as config.json and model.safetensors are common, so only an earlier export's are replaced."""
    taken = sorted(file.name for file in draft.iterdir() if (target / file.name).exists())
    if taken and not _is_export(target):
        raise RaspError(
            f"the checkpoint would overwrite {', '.join(taken)} in {target}, which is not an earlier export",
            hint="export to a new folder",
        )


def _is_export(folder: Path) -> bool:
    try:
        return "readout" in json.loads((folder / "config.json").read_bytes())["rasp"]
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _move_files(draft: Path, target: Path) -> None:
    """Without config.json nothing loads, so a mix of old and new files is never taken for a checkpoint."""
    (target / "config.json").unlink(missing_ok=True)
    for file in sorted(draft.iterdir(), key=lambda file: file.name == "config.json"):
        file.replace(target / file.name)
