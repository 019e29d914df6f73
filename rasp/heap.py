"""Keeps long arrays from being handed back to the system between one step and the next."""

from functools import cache

import numpy as np

_LARGEST_LEARNED = 31 << 20


@cache
def keep_freed_memory() -> None:
    """glibc keeps up to twice the largest block that it has seen freed, if that was under 32 MB.

    Without one such block, a run on a million tokens spends most of its time on page faults. This one is never touched.
    """
    np.empty(_LARGEST_LEARNED, np.uint8)
