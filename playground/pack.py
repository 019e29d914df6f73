"""Runs inside Pyodide while building, and writes the two archives that the page loads.

Compiling Python takes most of a cold start, so modules are stored as bytecode, which only this Python can write. In the
standard library that is done just for the modules in use, since bytecode is larger than source.
"""

import marshal
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

SITE, ASSETS = Path("/site"), Path("/assets")
LEFT_OUT = ["*.dist-info/**", "**/tests/**", "**/*.pyi", "**/*.pxd", "**/*.h", "**/*.a", "rasp/export/**"]
LEFT_OUT += [f"numpy/{part}/**" for part in ("f2py", "testing", "random/_examples")]
LEFT_OUT += [f"pygments/{part}/[!_]*" for part in ("lexers", "formatters", "styles")] + ["pygments/lexers/_*_*s.py"]


def store(archive: ZipFile, name: str, data: bytes, compiled: bool) -> None:
    if compiled and name.endswith(".py"):
        # The flag 1 marks bytecode that is not to be checked against a source file.
        code = compile(data, name, "exec", dont_inherit=True)
        name, data = f"{name}c", MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8) + marshal.dumps(code)
    archive.writestr(ZipInfo(name), data, ZIP_DEFLATED, 9)


def warm_up() -> None:
    """Imports what the page may come to need, and leaves the parser's tables in their cache under /site."""
    sys.path.append(str(SITE))
    import_module("playground.backend")
    import_module("rasp").parse("y = tokens;")
    for module in pkgutil.iter_modules([str(SITE / "rasp")], "rasp."):
        if module.ispkg and module.name not in ("rasp.export", "rasp.shell"):
            with suppress(ModuleNotFoundError):
                import_module(module.name)


warm_up()
with ZipFile(ASSETS / "packages.zip", "w") as packed:
    for file in sorted(SITE.rglob("*")):
        path = file.relative_to(SITE)
        if file.is_file() and not any(map(path.full_match, LEFT_OUT)):
            store(packed, str(path), file.read_bytes(), compiled=True)

(library,) = (place for place in sys.path if place.endswith(".zip"))
in_use = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
with ZipFile(library) as original, ZipFile(ASSETS / "python_stdlib.zip", "w") as packed:
    for name in original.namelist():
        store(packed, name, original.read(name), compiled=f"{library}/{name}" in in_use)
