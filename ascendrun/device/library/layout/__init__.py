"""Calls that move or pick elements without computing."""
