"""The names in a function's list of parameters."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendrun.cpp.rewrite.tokens import Token, closing

# Words that are no type by themselves, the compiler's own among them, and those that are.
_QUALIFIER = re.compile(r"const|volatile|struct|class|enum|union|typename|register|alignas|__.*|_[A-Z].*")
_TYPE = re.compile(r"void|bool|char|char\d+_t|wchar_t|short|int|long|signed|unsigned|float|double|auto|decltype")


class Parameter(NamedTuple):
    name: str
    is_pack: bool


def value_parameters(tokens: Sequence[Token]) -> Iterator[Parameter]:
    """`tokens` lie between the parentheses. References are left out, and so is any whose name is not certain."""
    for *before, last in filter(None, declarations(tokens)):
        texts = [token.text for token in before]
        has_type = not all(map(_QUALIFIER.fullmatch, texts)) and texts[-1] != "::"
        is_name = last.is_name and not (_QUALIFIER.fullmatch(last.text) or _TYPE.fullmatch(last.text))
        if has_type and is_name and "&" not in texts:
            yield Parameter(last.text, texts[-1] == ".")


def declarations(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Each parameter, without its default value and what it has in brackets."""
    declaration: list[Token] = []
    at, angles, is_default = 0, 0, False
    while at < len(tokens):
        text = tokens[at].text
        angles = max(angles + (text == "<") - (text == ">"), 0)
        if text in ("(", "[", "{"):
            at = closing(tokens, at)
        elif text == "," and not angles:
            yield declaration
            declaration, is_default = [], False
        elif text == "=" and not angles:
            is_default = True
        elif not (angles or is_default or text == "__attribute__"):
            declaration.append(tokens[at])
        at += 1
    yield declaration
