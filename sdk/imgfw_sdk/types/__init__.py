"""The data types that plugins share. Each states its shape, units and axes."""
