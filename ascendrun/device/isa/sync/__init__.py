"""Calls that order work, within a core and between cores."""
