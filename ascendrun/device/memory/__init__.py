"""Memories, and the ways to point into them: regions, addresses and tensors."""
