"""From files to a LightField whose axes run the right way."""
