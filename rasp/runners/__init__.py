"""One protocol, `Runner`, for "a program or a model", with `runners.program` and `runners.model` behind it.

`Program` and `Model` are thin classes over a runner. Code that takes either, as `verify`, the pictures and the command
line do, asks `runner_of` for it and never imports those classes.
"""

from rasp.runners.protocol import Runnable, Runner, runner_of

__all__ = ["Runnable", "Runner", "runner_of"]
