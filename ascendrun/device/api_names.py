"""The names of the vendor's API, simulated or not. They tell code that is valid from a mistake."""

from pathlib import Path


def api_names() -> list[str]:
    """In their C++ spelling. A `*` stands for any text."""
    return Path(__file__).with_suffix(".txt").read_text().split()
