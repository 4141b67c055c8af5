"""Taking the flicker out of a clip in which things may move, under a global or a rolling shutter."""
