"""Runs the examples of each page, in order, in a folder that holds examples/.

A `rasp` block must check, and is saved if its first line is a comment with a file name. A `pycon` block is a doctest.
In a `console` block each `$ rasp` line is run. `...` matches any text. `<!-- needs: torch -->` before a block names
the modules without which the rest of the page is skipped.
"""

import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rasp
from tests.support.extras import require

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- needs: ([\w ]+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def check_program(text):
    if name := re.match(r"# (\S+\.rasp)\b", text):
        Path(name[1]).write_text(text, encoding="utf-8")
    rasp.parse(text)


def check_python(text, names, page):
    test = doctest.DocTestParser().get_doctest(text, names, page.name, page.name, 0)
    report = []
    failed, _ = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
    assert not failed, "".join(report)
    names.update(test.globs)


def check_commands(text):
    for command, wanted in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        script = f'rasp() {{ "$0" -m rasp "$@"; }}; {command} 2>&1'
        got = subprocess.run(["bash", "-c", script, sys.executable], capture_output=True, encoding="utf-8").stdout
        assert "Traceback" not in got
        assert doctest.OutputChecker().check_output(wanted, got, FLAGS), f"$ {command}\n{got}"


@each_page
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for needs, language, text in BLOCK.findall(page.read_text("utf-8")):
        for module in needs.split():
            require(module)
        if language == "rasp":
            check_program(text)
        elif language == "pycon":
            check_python(text, names, page)
        elif language == "console":
            check_commands(text)
        else:
            assert language in ("text", "sh", "json"), f"a block of {language or 'no language'} would not be run"


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https:)([^)#]+)[^)]*\)", re.sub(r"`[^`]*`", "", prose))
    assert [target for target in targets if not (page.parent / target).exists()] == []
