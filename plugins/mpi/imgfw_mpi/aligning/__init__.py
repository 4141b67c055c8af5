"""Lining up the frames of a stack."""
