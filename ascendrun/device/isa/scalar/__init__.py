"""Calls that run on the scalar unit, or ask about the core."""
