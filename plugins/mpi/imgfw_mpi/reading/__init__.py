"""From files to a stack with its lens settings."""
