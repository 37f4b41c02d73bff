"""Whole-process timings against plain numpy scripts. Run `python -m benchmarks --help`."""
