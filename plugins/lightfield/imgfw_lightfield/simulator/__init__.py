"""Light fields of layered scenes with exact truth, for the demo, the tests and training."""
