"""Clips of glossy balls under flickering lamps, with exact truth."""
