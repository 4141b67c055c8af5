"""Files in and out. Each library is imported when a file first needs it."""
