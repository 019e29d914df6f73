"""`python -m tests.playground.measure` prints the figures of docs/playground.md, for the current build."""

import gzip
import tempfile
from pathlib import Path

from tests.playground import visitor
from tests.playground.built import SITE

VISITS = 3
# Seconds since the visit began, once the element has text.
_WHEN_FILLED = """
const [selector, done] = arguments;
const look = () => document.querySelector(selector).textContent ? done(performance.now() / 1000) : setTimeout(look, 20);
look();
"""


def first_visit(browser, server):
    """With a new profile, and so an empty cache."""
    with tempfile.TemporaryDirectory() as downloads, browser(Path(downloads)) as driver:
        driver.set_script_timeout(visitor.PATIENCE)
        driver.get(server.address)
        return [driver.execute_async_script(_WHEN_FILLED, f"#{side}-answer output") for side in ("program", "weights")]


def main():
    files = [file.read_bytes() for file in SITE.rglob("*") if file.is_file()]
    packed = sum(len(gzip.compress(data, 6)) for data in files)
    print(f"{len(files)} files, {sum(map(len, files)) / 1e6:.1f} MB, or {packed / 1e6:.1f} MB with gzip")
    with visitor.serving(SITE) as server:
        for browser in (visitor.chromium, visitor.firefox):
            trace, weights = min(first_visit(browser, server) for _ in range(VISITS))
            print(f"{browser.__name__}: the trace after {trace:.1f} s, the weights' answer after {weights:.1f} s")


if __name__ == "__main__":
    main()
