"""How often a core's checker left its quick comparisons."""


class Detours:
    """Quick comparisons only pass an access. Whatever looks closer, reports or follows marks adds one here."""

    __slots__ = ("count",)

    def __init__(self) -> None:
        self.count = 0
