import pytest

from rasp.transformer.fast import attention


@pytest.fixture
def answered(monkeypatch):
    """How many rows each path has answered."""
    counts = dict.fromkeys(["by_query", "by_key", "by_envelope", "by_nearest", "by_table"], 0)

    def counting(name, path):
        def counted(task, rows, *rest):
            left = path(task, rows, *rest)
            counts[name] += len(rows) - (0 if left is None else len(left))
            return left

        return counted

    for name in counts:
        monkeypatch.setattr(attention, name, counting(name, getattr(attention, name)))
    return counts
