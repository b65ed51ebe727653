"""Binaries to measure on: compiled from programs/, or found on the system."""
