"""From files to images with their lights."""
