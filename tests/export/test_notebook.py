import re

from tests.export.models import ROOT
from tests.support.extras import require

require("transformer_lens")
require("ipykernel")
nbclient, nbformat = require("nbclient"), require("nbformat")


def test_the_patching_notebook_finds_the_known_heads(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "patching.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.text for output in outputs if output.get("name") == "stdout")
    assert "The model recalls 1" in printed
    assert "It computes `recalled`" in printed
    assert re.findall(r"Head \d+ of layer \d+ computes `(\w+)`", printed) == ["key", "recalled"]
    assert "Precision 1.00" in printed
    missed = re.search(r"Missed: (.*)", printed)[1]
    assert re.findall(r"\('([\w.]+)',", missed) == ["embed"] * 3
    assert sum("text/html" in output.get("data", {}) for output in outputs) >= 3  # the program, its trace, the model
