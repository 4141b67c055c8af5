"""Training of the plugin's networks."""
