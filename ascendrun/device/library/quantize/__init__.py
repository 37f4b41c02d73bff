"""Conversions to and from quantised types."""
