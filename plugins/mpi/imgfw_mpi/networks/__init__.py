"""The network, and what it sees."""
