"""Finds what a correct output hides. It listens to the device and never changes a byte."""
