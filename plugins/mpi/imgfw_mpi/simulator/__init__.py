"""Focus and aperture stacks with exact truth, made by tracing the aperture."""
