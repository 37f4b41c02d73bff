"""Rounding, conversion and saturation, which several families share."""
