"""Words of any language, drawn at random: for data sets, and to test trained models. See docs/data.md.

Inside this package a word is a `str` with one character for each token, whose code is the token's place in the
alphabet. Such words are quick to cut, join and hash, whatever the tokens are.
"""

from rasp.data.evaluation import evaluate
from rasp.data.following import next_tokens
from rasp.data.sampler import sample

__all__ = ["evaluate", "next_tokens", "sample"]
