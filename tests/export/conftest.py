import sys

import pytest


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """The models are small, and on a busy machine PyTorch's threads spend their time waiting for each other."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
