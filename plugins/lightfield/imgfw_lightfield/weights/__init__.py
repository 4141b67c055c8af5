"""The trained networks that come with the plugin."""

from pathlib import Path


def shipped_weights(network: str) -> Path:
    """The file of "default", "fen_a", "fen_b2" or "fen_b4"."""
    return Path(__file__).with_name(f"{network}.safetensors")
