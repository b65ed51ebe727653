"""Benchmarks of orchestrate, reconstruct and the ledger."""
