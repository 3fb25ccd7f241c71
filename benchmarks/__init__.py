"""Scripts that measure mlesim. Run each from the project's root: `python -m benchmarks.NAME`."""
