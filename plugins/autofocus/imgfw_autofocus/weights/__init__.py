"""The trained networks that come with the plugin."""

from pathlib import Path


def shipped_weights(network: str) -> Path:
    """The file of "map", "region", "mobilenet", "mobilenet_no_field" or "mcunet"."""
    return Path(__file__).with_name(f"{network}.safetensors")
