"""The one rule by which the device's caches stay bounded."""

from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


def keep(cache: dict[Key, Value], key: Key, value: Value, limit: int = 8192) -> Value:
    """A full cache starts afresh. That costs nothing on a hit, and a loop's few entries are soon back."""
    if len(cache) >= limit:
        cache.clear()
    cache[key] = value
    return value
