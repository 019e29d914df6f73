import ast
import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = {"errors", "words", "alphabets", "files", "heap"}
ROWS = re.findall(r"^\| `rasp/(\w+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE)
PACKAGES = {path.parent for path in (ROOT / "rasp").rglob("__init__.py")}


def nodes(folder):
    return (node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8"))))


def imported(folder):
    for node in nodes(folder):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(("part", "allowed"), [row for row in ROWS if "Everything" not in row[1]])
def test_imports_follow_the_page(part, allowed):
    used = {name.split(".")[1] for name in imported(ROOT / "rasp" / part) if name.startswith("rasp.")}
    assert used - SHARED - {part} <= set(re.findall(r"`(\w+)`", allowed))


def test_the_page_lists_every_part():
    parts = {path.name for path in PACKAGES if path.parent == ROOT / "rasp"}
    assert parts == {part for part, _ in ROWS}


@pytest.mark.parametrize("part", [part for part, _ in ROWS if part != "shell"])
def test_only_the_shell_prints(part):
    assert not [node for node in nodes(ROOT / "rasp" / part) if isinstance(node, ast.Name) and node.id == "print"]


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert {".".join(path.relative_to(ROOT).parts) for path in PACKAGES} <= set(listed)
