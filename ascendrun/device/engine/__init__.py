"""Cores, launches, and the path from a call to what runs it."""
