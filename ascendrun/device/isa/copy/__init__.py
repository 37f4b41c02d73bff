"""Copies between memories."""
