"""Reductions and running sums along an axis."""
