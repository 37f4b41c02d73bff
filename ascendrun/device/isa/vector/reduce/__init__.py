"""The vector unit's reductions."""
