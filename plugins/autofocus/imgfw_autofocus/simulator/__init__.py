"""A dual-pixel camera with a movable lens, and scenes to point it at. It serves training, tests and the demo."""
