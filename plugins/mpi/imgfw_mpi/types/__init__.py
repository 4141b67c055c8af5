"""The plugin's own data types."""
