"""Token ids for Hugging Face and TransformerLens, and a stock tokenizer that reads words as rasp does."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors

from rasp.errors import RaspError
from rasp.transformer.weights import Array, Readout, Weights
from rasp.words import TokenSet, token_text

NEVER = -(2.0**100)  # the logit of a token that is not a label
_SPACE = r"[\s\x1c-\x1f]+"  # what Python's `split` takes for white space


class Vocabulary:
    """The alphabet, the start token if there is one, padding, and then any `outputs` that are not in the alphabet."""

    def __init__(self, weights: Weights, outputs: Iterable[str] = ()) -> None:
        self._spellings = list(map(token_text, weights.alphabet))
        taken = dict.fromkeys([*self._spellings, *outputs])
        for token in taken:
            if any("\ud800" <= character <= "\udfff" for character in token):
                raise RaspError(f"a tokenizer holds only valid Unicode, and the token {token!a} is half a character")
        self.start = _unused("<s>", taken) if weights.bos else None
        self.padding = _unused("<pad>", taken)
        tokens = [*self._spellings, *([self.start] if self.start else []), self.padding, *taken]
        self.ids = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
        halt = TokenSet(weights.halt)
        self.halt_ids = [number for number, token in enumerate(weights.alphabet) if token in halt]

    def unembedding(self, readout: Readout, never: float = NEVER) -> tuple[Array, Array]:
        """A readout of symbols with a column for each token. A token that is no label has the logit `never`."""
        columns = [self.ids.get(token_text(label)) for label in readout.labels]
        if None in columns or len(set(columns)) < len(columns):
            raise RaspError("the readout's labels are not distinct tokens: two print alike, or one is no token")
        W, b = np.zeros((len(readout.W), len(self.ids))), np.full(len(self.ids), never)
        W[:, np.array(columns)], b[np.array(columns)] = readout.W, readout.b
        return W, b

    def tokenizer_arguments(self) -> dict[str, Any]:
        """For `PreTrainedTokenizerFast`. With no token for the unknown, text outside the alphabet is an error."""
        backend = Tokenizer(models.WordLevel(self.ids, unk_token=_unused("<unknown>", self.ids)))
        by_character = all(len(spelling) <= 1 for spelling in self._spellings)
        steps = []
        if not (by_character and any(map(str.isspace, self._spellings))):
            steps.append(pre_tokenizers.Split(Regex(_SPACE), "removed"))
        if by_character:
            steps.append(pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated"))
            backend.decoder = decoders.Fuse()
        backend.pre_tokenizer = pre_tokenizers.Sequence(steps)
        if self.start:
            backend.post_processor = processors.TemplateProcessing(
                single=[self.start, "$A"],
                pair=[self.start, "$A", "$B"],
                special_tokens=[(self.start, self.ids[self.start])],
            )
        return {
            "tokenizer_object": backend,
            "bos_token": self.start,
            "pad_token": self.padding,
            "split_special_tokens": True,  # "<s>" in a word is three characters
            "clean_up_tokenization_spaces": False,
            "model_input_names": ["input_ids", "attention_mask"],
        }


def _unused(name: str, taken: Iterable[str]) -> str:
    while name in taken:
        name = f"<{name}>"
    return name
