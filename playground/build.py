"""Builds the playground as a static folder: `python -m playground.build [FOLDER]`. It needs npm and pip."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template

from playground.examples import catalogue

HERE = Path(__file__).parent
ROOT = HERE.parent
MODULES = HERE / "node_modules"
# Some servers send .mjs files with a type that browsers refuse to run.
_RUNTIME = {"pyodide.mjs": "pyodide.js", "pyodide.asm.mjs": "pyodide.asm.js", "pyodide.asm.wasm": "pyodide.asm.wasm"}


def build(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not any(folder.glob("assets-*/packages.zip")):
        sys.exit(f"{folder} holds something other than a playground, so it is not replaced")
    _run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
    with tempfile.TemporaryDirectory() as scratch:
        packages, site = Path(scratch, "packages"), Path(scratch, "site")
        assets = site / "assets"
        assets.mkdir(parents=True)
        _gather_python(packages)
        for name, new_name in _RUNTIME.items():
            shutil.copy(MODULES / "pyodide" / name, assets / new_name)
        (assets / "pyodide-lock.json").write_text(json.dumps({"info": _runtime_info(), "packages": {}}), "utf-8")
        (assets / "examples.json").write_text(json.dumps(catalogue()), "utf-8")
        (site / "licences.txt").write_text(_licences(packages), "utf-8")
        _run("node", "pack.js", packages, assets)
        # The name changes with the contents, so a browser's cache never mixes the files of two builds.
        digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(assets.iterdir()))).hexdigest()
        assets = assets.rename(site / f"assets-{digest[:10]}")
        page = Template((HERE / "web/index.html").read_text("utf-8"))
        (site / "index.html").write_text(page.substitute(assets=assets.name, drawing_script=_drawing_script()), "utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(site, folder)
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"wrote {folder} ({size / 1e6:.1f} MB); to try it: python -m http.server --directory {folder}")


def _run(program: str, *arguments: str | Path) -> None:
    found = shutil.which(program) or sys.exit(f"building the playground needs `{program}`, which is not on the PATH")
    if subprocess.run([found, *arguments], cwd=HERE).returncode:
        sys.exit(f"{program} failed, so the playground was not built")


def _runtime_info() -> dict[str, str]:
    info: dict[str, str] = json.loads((MODULES / "pyodide/pyodide-lock.json").read_text("utf-8"))["info"]
    return info


def _gather_python(folder: Path) -> None:
    info = _runtime_info()
    target = ["--platform", f"pyemscripten_{info['abi_version']}_wasm32", "--python-version", info["python"]]
    wheels, options = folder.with_name("wheels"), ["--quiet", "--no-deps", "--only-binary=:all:"]
    _run(sys.executable, "-m", "pip", "download", *options, *target, "--dest", wheels, "-r", "wheels.txt")
    for wheel in wheels.iterdir():
        shutil.unpack_archive(wheel, folder, "zip")
    for name in ("rasp", "grammar", "stdlib", "playground/backend"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))


def _drawing_script() -> str:
    """What the page that `draw` makes allows itself to run."""
    import rasp
    from rasp.pictures import page

    return " ".join(re.findall(r"'sha256-[\w+/=]+'", page(rasp.load(ROOT / "examples/dyck1.rasp"), "()")))


def _licences(packages: Path) -> str:
    locked = json.loads((HERE / "package-lock.json").read_text("utf-8"))["packages"]
    homes = [HERE / path for path, entry in locked.items() if path and not entry.get("dev")]
    files = [(home.name, file) for home in homes for file in home.glob("LICENSE*")]
    for home in sorted(packages.glob("*.dist-info")):
        files += [(home.stem, file) for file in sorted(home.rglob("*")) if re.match("LICENSE|COPYING", file.name)]
    runtime = (
        f"This page runs Pyodide {locked['node_modules/pyodide']['version']}, unchanged, under the Mozilla Public "
        "License 2.0. Its source and licence are at https://github.com/pyodide/pyodide. It holds CPython, under the "
        "Python Software Foundation License: https://docs.python.org/3/license.html."
    )
    return "\n\n".join([runtime, *(f"==== {name} ====\n\n{file.read_text('utf-8')}" for name, file in files)])


if __name__ == "__main__":
    build(Path(sys.argv[1] if sys.argv[1:] else "build/playground"))
