"""Measurements of reverify. Run each from the top of the tree: python3 -m benchmarks.NAME."""
