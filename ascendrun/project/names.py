"""The spellings of an operator's name."""

import re

_WORD_START = re.compile(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def plain_name(name: str) -> str:
    """The vendor's tools do not agree on where the underscores of a name in snake case go."""
    return name.replace("_", "").lower()


def is_same_name(first: str, second: str) -> bool:
    return plain_name(first) == plain_name(second)
