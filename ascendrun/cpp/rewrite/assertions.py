"""ASSERT and its like are empty for a chip, so what they hold need not compile. Here they are checked if it does."""

from collections.abc import Collection, Iterator, Sequence

from ascendrun.cpp.rewrite.tokens import Edits, Place, Token, arguments_at, text_at

_MARK = "__ascendrun_assertion__"


def _assertions(tokens: Sequence[Token]) -> Iterator[tuple[Sequence[Token], str]]:
    """The tokens of each, and the text that follows them."""
    for index, token in enumerate(tokens):
        if token.text == _MARK:
            end = index + len(arguments_at(tokens, index)) + 3
            yield tokens[index:end], text_at(tokens, end)


def lines_of_assertions(tokens: Sequence[Token]) -> set[Place]:
    return {token.place for assertion, _ in _assertions(tokens) for token in assertion}


def assertions_at(tokens: Sequence[Token], places: Collection[Place]) -> list[Token]:
    return [token for found, _ in _assertions(tokens) if any(each.place in places for each in found) for token in found]


def rewrite_assertions(tokens: Sequence[Token], edits: Edits) -> None:
    for assertion, following in _assertions(tokens):
        edits.replace(assertion[:1])
        if following not in (";", ",", ")", ":"):
            edits.insert(assertion[-1].end, ";")
