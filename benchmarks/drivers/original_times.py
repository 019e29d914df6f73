"""Measures a checkout of the original RASP. It takes a JSON request, and its last line is a JSON answer."""

from __future__ import annotations

import json
import os
import sys
import time
from typing import Any


def interpreted(folder: str, source: str, name: str, word: str) -> dict[str, Any]:
    # It looks for its library under the working folder.
    os.chdir(folder)
    sys.path.insert(0, os.getcwd())
    from RASP_support.REPL import REPL

    repl = REPL()
    for line in source.splitlines():
        repl.run_given_line(line)
    sequence = repl.env.get_variable(name)
    start = time.process_time()
    result = sequence.call(word)
    return {"run": time.process_time() - start, "output": result.get_vals()}


if __name__ == "__main__":
    print("\n" + json.dumps(interpreted(**json.load(sys.stdin))))
