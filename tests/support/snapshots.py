"""Files that hold sources beside the messages that refuse them."""

import re

import pytest

import rasp

_CASE = re.compile(r"^==== (.*?)\n(.*?)^----\n(.*?)\n*(?=^==== |\Z)", re.M | re.S)


def refusal(source):
    with pytest.raises(rasp.RaspError) as caught:
        rasp.parse(source)
    return caught.value


def snapshots(path):
    return [pytest.param(source, message, id=name) for name, source, message in _CASE.findall(path.read_text("utf-8"))]


def rewrite(path):
    cases = _CASE.findall(path.read_text("utf-8"))
    path.write_text("\n".join(f"==== {name}\n{source}----\n{refusal(source)}\n" for name, source, _ in cases), "utf-8")
