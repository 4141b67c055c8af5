"""From a clip to one image and one profile a lamp."""
