"""Pairs and sweeps from files."""
