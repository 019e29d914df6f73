"""The benchmark: `python -m benchmarks`. docs/performance.md has its method and its figures."""
