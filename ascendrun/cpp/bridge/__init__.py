"""Answering the calls of a loaded program."""
