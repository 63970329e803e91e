"""How every message spells the size of an image."""

from __future__ import annotations


def width_by_height(*, width: float, height: float) -> str:
    """Such as "640x480". Tensors and configs have the height first, so both go by name."""
    return f"{width}x{height}"
