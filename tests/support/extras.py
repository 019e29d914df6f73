"""Heavy libraries and system programs: a test skips without them, except in CI."""

import importlib
import os
import shutil

import pytest


def missing(what):
    if os.environ.get("RASP_REQUIRE_EXTRAS") == "1":
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed", allow_module_level=True)


def require(module):
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        return missing(module)


def require_program(name):
    return shutil.which(name) or missing(name)


def require_file(path):
    return path if path.exists() else missing(path)
