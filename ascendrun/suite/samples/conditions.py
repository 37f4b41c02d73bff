"""The value of a CMake `if()` and of a generator expression."""

import operator
import os
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence

_FALSE = re.compile(r"|0+|OFF|NO|FALSE|N|IGNORE|(.*-)?NOTFOUND", re.IGNORECASE)
_TRUE = re.compile(r"\d+|ON|YES|TRUE|Y", re.IGNORECASE)
_INNERMOST = re.compile(r"\$<([^<>:]*)(?::([^<>]*))?>")
_ORDERS = {
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}


def holds(words: Sequence[str], variables: Mapping[str, str]) -> bool:
    """A test that is not known here, such as one of a version or a target, is false."""
    rest = deque(words)

    def take(word: str) -> bool:
        return bool(rest) and rest[0] == word and bool(rest.popleft())

    def following() -> str:
        return rest.popleft() if rest else ""

    def chain() -> bool:
        value = test()
        while rest and rest[0] in ("AND", "OR"):  # they bind alike, and both sides are read
            value = (operator.and_ if rest.popleft() == "AND" else operator.or_)(value, test())
        return value

    def test() -> bool:
        if take("NOT"):
            return not test()
        if take("("):
            value = chain()
            take(")")
            return value
        if take("DEFINED"):
            return following() in variables
        if take("EXISTS"):
            return os.path.exists(following())
        word = following()
        if not rest or rest[0] in ("AND", "OR", ")"):
            return not _FALSE.fullmatch(variables.get(word, word if _TRUE.fullmatch(word) else ""))
        relation, other = following(), following()
        return _relates(variables.get(word, word), relation, variables.get(other, other))

    return chain()


def _relates(left: str, relation: str, right: str) -> bool:
    try:
        if relation in _ORDERS:
            return bool(_ORDERS[relation](float(left), float(right)))
        if relation == "MATCHES":
            return bool(re.search(right, left))
    except (ValueError, re.error):
        return False
    return left in right.split(";") if relation == "IN_LIST" else relation == "STREQUAL" and left == right


_EXPRESSIONS: Mapping[str, Callable[[list[str]], bool]] = {
    "COMPILE_LANGUAGE": lambda _: True,  # host and device code are one build here
    "STREQUAL": lambda values: len(set(values)) == 1,
    "EQUAL": lambda values: len(set(values)) == 1,
    "BOOL": lambda values: not _FALSE.fullmatch(values[0]),
    "NOT": lambda values: values == ["0"],
    "AND": lambda values: "0" not in values,
    "OR": lambda values: "1" in values,
}


def generated(text: str) -> str:
    """The text with each `$<...>` replaced by its value."""

    def value(found: re.Match[str]) -> str:
        name, body = found[1], found[2] or ""
        if name in ("1", "BUILD_INTERFACE"):
            return body
        return str(int(_EXPRESSIONS[name](body.split(",")))) if name in _EXPRESSIONS else ""

    while _INNERMOST.search(text):
        text = _INNERMOST.sub(value, text)
    return text
