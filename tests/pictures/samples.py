"""Programs and words that the picture tests share."""

import random
from pathlib import Path

import rasp

ROOT = Path(__file__).parents[2]

# Each would be markup in HTML, SVG, JSON, a template or LaTeX.
MARKUP = [
    "</script><script>document.title='run'</script>",
    "<img/src=x/onerror=document.title='run'>",
    "<!--",
    "]]>",
    "&lt;",
    "$data",
    "\\end{tabular}",
    "%_#^~{",
    "--",
    "?`",
    "é",
]


def example(name):
    return rasp.load(ROOT / "examples" / f"{name}.rasp")


def random_word(symbols, length, seed=0):
    return random.Random(seed).choices(symbols, k=length)


def markup_program():
    quoted = ", ".join(f'"{token}"' for token in MARKUP)
    return rasp.parse(
        f"# </li></ol><script>document.title='run'</script>\n@alphabet {quoted}\n"
        f'last_one(i) := rightmost [j < i, tokens(j) != "{MARKUP[1]}"] tokens(j) : "{MARKUP[0]}"\n'
    )


def without(model, tensor):
    return model.with_tensors({tensor: 0 * model.tensors[tensor]})
