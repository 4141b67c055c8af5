"""The plugin's own data."""
