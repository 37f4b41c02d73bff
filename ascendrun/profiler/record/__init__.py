"""Taping what each core does."""
