"""Benchmarks of `reverify equiv`. docs/benchmarks/equiv.md has the figures."""
