"""Many runs of one pipeline: over several inputs, several variants, or both."""
