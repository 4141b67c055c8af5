"""From aligned frames to a sharp image and its depth."""
