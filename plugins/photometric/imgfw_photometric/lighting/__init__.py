"""The lamps of a capture: listed, measured or found, then checked and refined."""
