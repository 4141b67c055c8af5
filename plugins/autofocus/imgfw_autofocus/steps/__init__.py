"""The plugin's steps. Each loads its method only when it runs."""
