"""Bytes that nothing wrote, and where they go."""
