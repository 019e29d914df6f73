"""Holds the code to docs/architecture.md. Every import counts, also one inside a function or made only for types."""

import ast
import graphlib
import re
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
# Each folder that has a row on the page, and the names in its last column, "May import".
ROWS = {
    tuple(folder.split("/")): None if "Everything" in last else set(re.findall(r"`(\w+)`", last))
    for folder, last in re.findall(r"^\| `(rasp/[\w/]+)` \|.*\|(.*)\|$", PAGE, re.MULTILINE)
}
SHARED = {"errors", "words", "alphabets", "files", "heap"}
MOST_FILES = 20  # besides __init__.py
NAMED_TUPLE = {"_asdict", "_fields", "_make", "_replace"}  # public, despite their names


def read(text):
    """The nodes that the rules below look at."""
    kinds = ast.Import | ast.ImportFrom | ast.Call | ast.Attribute | ast.Name | ast.FunctionDef | ast.ClassDef
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, kinds)]


class Code:
    """Source files by their paths, such as ("rasp", "graph", "nodes") and ("rasp", "graph", "__init__")."""

    def __init__(self, texts):
        self.nodes = {tuple(path.split("/")): read(text) for path, text in texts.items()}
        self.folders = sorted({path[:size] for path in self.nodes for size in range(1, len(path))})
        self.imports = {path: set(filter(None, map(self._file, self._imported(path)))) for path in self.nodes}

    def _imported(self, path):
        for node in self.nodes[path]:
            if isinstance(node, ast.Import):
                yield from (tuple(alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = (*path[: -node.level], *filter(None, (node.module or "").split(".")))
                yield from ((*module, alias.name) for alias in node.names)
            elif isinstance(node, ast.Call) and "import_module" in getattr(node.func, "id", ""):
                yield from (tuple(name.split(".")) for name in re.findall(r"rasp[\w.]*", ast.unparse(node)))

    def _file(self, name):
        """The file that defines a dotted name, or None outside the project."""
        for size in range(len(name), 0, -1):
            for path in (name[:size], (*name[:size], "__init__")):
                if path in self.nodes:
                    return path
        return None

    def uses_within(self, folder):
        """For each file or subfolder directly in the folder, the others that it imports."""
        uses, size = defaultdict(set), len(folder)
        for path, targets in self.imports.items():
            if path[:size] == folder:
                uses[path[size]] |= {target[size] for target in targets if target[:size] == folder} - {path[size]}
        return uses

    def circle_within(self, folder):
        try:
            graphlib.TopologicalSorter(self.uses_within(folder)).prepare()
        except graphlib.CycleError as error:
            return " imports ".join(reversed(error.args[1]))
        return None

    def private_reaches(self):
        """Uses of a private name that the user's own package does not define.

        The private members of `Program` and `Model` are barred even where a package has a namesake of its own.
        """
        defined = defaultdict(set)
        for path, nodes in self.nodes.items():
            defined[path[:-1][:2]] |= set(map(name_defined, nodes))
        held = [node for name in ("program", "model") for node in self.nodes.get(("rasp", name), ())]
        members = {name_defined(part) for node in held if isinstance(node, ast.ClassDef) for part in ast.walk(node)}
        for path, nodes in self.nodes.items():
            package = path[:-1][:2]
            own = defined[package] - (set() if package in (("rasp",), ("rasp", "runners")) else members) | NAMED_TUPLE
            for node in nodes:
                for name in names_reached(node, package):
                    is_import = isinstance(node, ast.Import | ast.ImportFrom)
                    if re.match("_[^_]", name) and (is_import or name not in own):
                        yield f"{'/'.join(path)}.py:{node.lineno}: {name}"


def name_defined(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    if isinstance(node, ast.Attribute) and is_own_object(node.value):
        return node.attr
    return None


def is_own_object(node):
    return getattr(getattr(node, "func", node), "id", "") in ("self", "cls", "super")


def names_reached(node, package):
    if isinstance(node, ast.Attribute) and not is_own_object(node.value):
        yield node.attr
    elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("getattr", "setattr", "hasattr"):
        yield str(getattr(node.args[1], "value", ""))
    elif isinstance(node, ast.Import):
        yield from (part for alias in node.names for part in alias.name.split("."))
    elif isinstance(node, ast.ImportFrom) and tuple((node.module or "").split(".")[:2]) != package:
        yield from [*(node.module or "").split("."), *(alias.name for alias in node.names)]


FILES = {path.relative_to(ROOT).with_suffix("").as_posix(): path for path in (ROOT / "rasp").rglob("*.py")}
FOLDERS = sorted({tuple(name.split("/")[:-1]) for name in FILES})
each_folder = pytest.mark.parametrize("folder", FOLDERS, ids="/".join)


@pytest.fixture(scope="module")
def code():
    return Code({name: path.read_text("utf-8") for name, path in FILES.items()})


@pytest.mark.parametrize("folder", [folder for folder in ROWS if ROWS[folder] is not None], ids="/".join)
def test_imports_follow_the_page(code, folder):
    """A package's row names packages and the files beside them. An inner folder's row names its sister folders."""
    parent, name = folder[:-1], folder[-1]
    used = code.uses_within(parent)[name]
    judged = used - SHARED if parent == ("rasp",) else {other for other in used if (*parent, other) in FOLDERS}
    assert judged <= ROWS[folder]


def test_the_page_lists_every_package_and_no_other():
    assert {folder for folder in FOLDERS if len(folder) == 2} <= ROWS.keys() <= set(FOLDERS)


@each_folder
def test_imports_run_one_way(code, folder):
    assert code.circle_within(folder) is None


@each_folder
def test_a_folder_can_be_read_at_a_glance(folder):
    assert len([path for path in ROOT.joinpath(*folder).glob("*.py") if path.stem != "__init__"]) <= MOST_FILES


def test_nothing_reaches_into_the_private_members_of_another_package(code):
    assert list(code.private_reaches()) == []


def test_only_the_shell_prints(code):
    def prints(node):
        return getattr(node, "id", "") == "print" or getattr(node, "attr", "") in ("stdout", "stderr")

    assert [path for path, nodes in code.nodes.items() if path[1] != "shell" and any(map(prints, nodes))] == []


def test_every_folder_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert {".".join(folder) for folder in FOLDERS} <= set(listed)


@pytest.mark.parametrize(
    "back",
    [
        "def late():\n    from rasp.a import first",
        "if TYPE_CHECKING:\n    from rasp.a.first import Thing",
        "from ..first import Thing",
        "import_module('rasp.a.first')",
    ],
)
def test_a_hidden_circle_is_found(back):
    texts = {"rasp/a/first": "import rasp.a.stage.second", "rasp/a/stage/second": ""}
    assert Code(texts).circle_within(("rasp", "a")) is None
    assert "stage imports first" in Code(texts | {"rasp/a/stage/second": back}).circle_within(("rasp", "a"))


@pytest.mark.parametrize(
    "reach", ["model._weights", "getattr(model, '_weights')", "from rasp.b.x import _helper", "from re import _parser"]
)
def test_a_reach_is_found(reach):
    owner = "class Holder:\n    def __init__(self, other):\n        self._weights = other._own\n        self._own = 1"
    texts = {"rasp/model": owner, "rasp/a/x": owner}
    assert list(Code(texts | {"rasp/a/x": owner.replace("_own", "_kept")}).private_reaches()) == []
    assert len(list(Code(texts | {"rasp/a/x": reach}).private_reaches())) == 1
