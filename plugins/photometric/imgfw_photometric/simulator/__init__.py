"""Images under changing light with exact truth: single pixels for training, scenes for the demo and tests."""
