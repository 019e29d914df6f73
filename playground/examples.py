"""The programs of examples/ as the playground lists them, each with a word to start from."""

from __future__ import annotations

from pathlib import Path

import rasp
from playground.backend.languages import telling_word

FOLDER = Path(__file__).parent.parent / "examples"
_GROUPS = {
    "": "First programs",
    "classic": "Classic RASP",
    "decoders": "Chain of thought",
    "raspl": "RASP-L",
    "languages": "Regular languages",
}
_LONGEST_ABOUT = 48  # characters
# Any other example gets a word that it accepts.
_WORDS = {
    "anbncn": "aaabbbccc",
    "dyck1": "(()(()))",
    "dyck2": "([]([]))",
    "histogram": "abacaba",
    "majority": "0110101",
    "recall": "a1b2c3ba",
    "reverse": "abcabb",
    "sort": "cabbca",
    "classic/addition": "58+67",
    "classic/dyck_k": "([]{})",
    "classic/histogram": "hello",
    "classic/reverse": "hello",
    "classic/sort": "hello",
    "decoders/addition": "1 0 1 + 1 1",
    "decoders/busy_beaver2": "^",
    "decoders/busy_beaver4": "^",
    "decoders/busy_beaver5": "^",
    "decoders/divides": "a a a a b b",
    "decoders/palindrome": "a b b a",
    "decoders/parity": "1 0 1 1",
    "decoders/s5": "s r r r r r s",
    "raspl/add": "S a 0 b 5 c 4 + a 0 b 7 c 8 >",
    "raspl/copy": "S c a b >",
    "raspl/count": "S 3 6 >",
    "raspl/sort": "S 4 1 3 >",
}


def catalogue() -> list[dict[str, str]]:
    found = []
    for folder, group in _GROUPS.items():
        for file in sorted((FOLDER / folder).glob("*.rasp")):
            name, text = f"{folder}/{file.stem}".lstrip("/"), file.read_text("utf-8")
            word = _WORDS.get(name) or telling_word(rasp.parse(text))
            about = text.partition("\n")[0].removeprefix("# ").partition(". ")[0].partition(": ")[0]
            title = f"{file.stem}: {about.removesuffix('.')}" if len(about) <= _LONGEST_ABOUT else file.stem
            found.append({"name": name, "group": group, "title": title, "program": text, "word": word})
    return found
