"""The steps: thin classes that import their methods only when they run."""
