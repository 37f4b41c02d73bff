"""The normalisations."""
