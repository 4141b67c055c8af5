"""Dense maps of defocus."""
