"""The JSON header of a model: what it must hold, and how it is written.

A header comes in as any mapping, from a file or from a user, and goes out as plain JSON data whose every key that the
forward pass reads has been checked. The tensors are checked against it in `weights`.
"""

from __future__ import annotations

import json
import math
import re
import reprlib
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from rasp.errors import RaspError
from rasp.transformer.masks import Mask
from rasp.words import Atom, TokenSet

PLAIN_FORMAT, NORM_FORMAT = 1, 2
MASKS = tuple(Mask)
WEIGHTINGS = ("leftmost", "rightmost", "average", "softmax")
_KINDS = ("boolean", "integer", "real", "symbol")
_STRICTLY = {"Infinity": "1e999", "NaN": "null"}
_STRING_OR_NON_FINITE = re.compile(r'"(?:[^"\\]|\\.)*+"|Infinity|NaN')


def check_format(header: object) -> None:
    """Comes before every other check, since a newer format may have changed them all."""
    if not isinstance(header, Mapping):
        raise RaspError("the header is not a JSON object")
    number = header.get("format", PLAIN_FORMAT)
    if _is_whole(number, NORM_FORMAT + 1):
        raise RaspError(
            f"the model has format {number}, newer than the format {NORM_FORMAT} that this version of rasp reads",
            hint="upgrade rasp",
        )
    _require(_is_whole(number, PLAIN_FORMAT), "format", number, f"{PLAIN_FORMAT} or {NORM_FORMAT}")


def checked_header(given: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the header as JSON would give it back. One that states no format has norms if it has `norm_eps`."""
    header = _as_json_data(given)
    check_format(header)
    header = {"format": NORM_FORMAT if _is_epsilon(header.get("norm_eps")) else PLAIN_FORMAT, "max_len": None} | header
    for key in ("alphabet", "bos", "positions", "layers", "readouts"):
        if key not in header:
            raise RaspError(f"the header has no `{key}`")
    alphabet, max_len = header["alphabet"], header["max_len"]
    _require(alphabet and _is_list(alphabet, Atom), "alphabet", alphabet, "a list of tokens")
    _require(len(TokenSet(alphabet).tokens) == len(alphabet), "alphabet", alphabet, "a list without repeats")
    _require(header["bos"] in (True, False), "bos", header["bos"], "true or false")
    _require(max_len is None or _is_whole(max_len, 1), "max_len", max_len, "null or a whole number, 1 or more")
    for key, kind, wanted in (("halt", Atom, "a list of tokens"), ("residual", str, "a list of labels")):
        _require(_is_list(header.get(key, []), kind), key, header.get(key), wanted)
    if header["format"] == NORM_FORMAT and "norm_eps" in header:
        _require(_is_epsilon(header["norm_eps"]), "norm_eps", header["norm_eps"], "a finite number, 0 or more")
    _check_positions(header["positions"])
    _check_layers(header["layers"])
    _check_readouts(header["readouts"])
    return header


def text_of(header: Mapping[str, Any], key: str) -> str | None:
    """For the keys that running a model does not need, and that loading therefore does not check."""
    text: str | None = header.get(key)
    _require(text is None or isinstance(text, str), key, text, "a string")
    return text


def strict_json(header: Mapping[str, Any]) -> str:
    """JSON has neither `Infinity` nor `NaN`. The first is written 1e999, which reads back as it, and the other null."""
    return _STRING_OR_NON_FINITE.sub(lambda match: _STRICTLY.get(match[0], match[0]), canonical_json(header))


def restore_nans(header: dict[str, Any]) -> None:
    """Undoes `strict_json` in the lists of tokens and labels, where null has no other meaning."""
    readouts = header["readouts"].values() if isinstance(header.get("readouts"), dict) else ()
    labels = (readout.get("labels") for readout in readouts if isinstance(readout, dict))
    for atoms in (header.get("alphabet"), header.get("halt"), *labels):
        if isinstance(atoms, list):
            atoms[:] = [math.nan if atom is None else atom for atom in atoms]


def canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _as_json_data(header: Mapping[str, Any]) -> dict[str, Any]:
    def plain(value: object) -> object:
        if not isinstance(value, np.ndarray | np.generic):
            raise TypeError(f"{reprlib.repr(value)} is not a number, a string, a list or a dict")
        return value.tolist()

    try:
        copy: dict[str, Any] = json.loads(json.dumps(dict(header), default=plain))
    except (TypeError, ValueError, RecursionError) as error:
        raise RaspError(f"the header cannot be stored as JSON: {error}") from None
    return copy


def _check_positions(features: Any) -> None:
    _require(_is_list(features, dict), "positions", features, "a list of features")
    for number, feature in enumerate(features):
        if "power" in feature:
            valid = isinstance(feature["power"], int | float) and 0 <= feature["power"] < 64
        else:
            valid = _is_whole(feature.get("mod"), 1) and _is_whole(feature.get("rest"), 0)
        _require(valid, f"positions[{number}]", feature, '{"power": k} with 0 <= k < 64, or {"mod": m, "rest": r}')


def _check_layers(layers: Any) -> None:
    _require(_is_list(layers, list), "layers", layers, "a list of heads for each layer")
    for number, heads in enumerate(layers):
        _require(_is_list(heads, dict), f"layers[{number}]", heads, "a list of heads")
        for index, head in enumerate(heads):
            _require_one_of(MASKS, f"layers[{number}][{index}].mask", head.get("mask"))
            _require_one_of(WEIGHTINGS, f"layers[{number}][{index}].weighting", head.get("weighting"))


def _check_readouts(readouts: Any) -> None:
    _require(isinstance(readouts, dict) and "output" in readouts, "readouts", readouts, "an object with `output`")
    for name, readout in readouts.items():
        _require(isinstance(readout, dict), f"readouts.{name}", readout, "an object with `kind`")
        _require_one_of(_KINDS, f"readouts.{name}.kind", readout.get("kind"))
        if readout["kind"] == "symbol":
            labels = readout.get("labels")
            _require(labels and _is_list(labels, Atom), f"readouts.{name}.labels", labels, "a list of symbols")


def _is_whole(value: Any, least: int) -> bool:
    return type(value) in (int, float) and value % 1 == 0 and least <= value < 2**63


def _is_epsilon(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= sys.float_info.max


def _is_list(value: object, kind: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _require_one_of(choices: tuple[str, ...], key: str, value: object) -> None:
    _require(value in choices, key, value, "one of " + ", ".join(choices))


def _require(holds: object, key: str, value: object, wanted: str) -> None:
    if not holds:
        raise RaspError(f"the header's `{key}` must be {wanted}, not {reprlib.repr(value)}")
