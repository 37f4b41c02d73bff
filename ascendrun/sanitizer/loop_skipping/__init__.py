"""Spares the checker the laps of a loop that are all alike. No other part of the sanitizer depends on it."""
