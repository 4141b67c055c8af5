"""Deciding where to move the lens, once or in a closed loop."""
