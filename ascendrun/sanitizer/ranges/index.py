"""An index of address ranges."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")


class RangeIndex(Generic[Item]):
    """Each item is filed by its start, in cells at least as wide as itself, so a search reads few cells."""

    def __init__(self) -> None:
        self._levels: dict[int, dict[int, dict[Item, tuple[int, int]]]] = defaultdict(dict)
        self._cells: dict[Item, dict[Item, tuple[int, int]]] = {}

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._cells)

    def put(self, item: Item, low: int, high: int) -> None:
        if item in self._cells:
            self.remove(item)
        shift = ((high - low - 1).bit_length() + 2) // 3 * 3 or 3
        cell = self._cells[item] = self._levels[shift].setdefault(low >> shift, {})
        cell[item] = (low, high)

    def remove(self, item: Item) -> None:
        cell = self._cells.pop(item, None)
        if cell is not None:
            del cell[item]

    def overlapping(self, low: int, high: int) -> list[Item]:
        found: list[Item] = []
        for shift, cells in self._levels.items():
            wanted = range((low >> shift) - 1, ((high - 1) >> shift) + 1)
            for index in wanted if len(wanted) < len(cells) else cells:
                if index in cells:
                    for item, (start, end) in cells[index].items():
                        if start < high and low < end:
                            found.append(item)
        return found
