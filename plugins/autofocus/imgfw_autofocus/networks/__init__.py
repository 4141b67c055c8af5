"""The networks. Each takes linear light, with the split along x."""
