"""Accesses that share bytes and have no order."""
