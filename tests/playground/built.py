"""The folder that `make playground` wrote. Building takes a network and half a minute, so no test does it."""

from pathlib import Path

from tests.support.extras import missing

ROOT = Path(__file__).parent.parent.parent
SITE = ROOT / "build/playground"
SOURCES = ["playground/*.*", "playground/web/*", "playground/backend/*.py", "rasp/**/*.py", "rasp/pictures/*.*"]
SOURCES += ["grammar/*.lark", "stdlib/*.rasp", "examples/**/*.rasp"]


def require_site():
    newest = max(file.stat().st_mtime for pattern in SOURCES for file in ROOT.glob(pattern))
    if not (SITE / "index.html").exists() or (SITE / "index.html").stat().st_mtime < newest:
        missing("a current build from `make playground`")
    return SITE
