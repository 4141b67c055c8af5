"""From one image a lamp to lamp colours, reflectance and shading."""
