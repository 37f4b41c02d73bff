"""Finding the functions among a source's tokens, without knowing its types."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ascendrun.cpp.rewrite.tokens import Token, closing, text_at
from ascendrun.errors import BadInput

_NOT_THE_NAME = {"__mix__", "__attribute__", "__declspec", "alignas", "decltype", "requires", "static_assert"}
_DEVICE_ONLY = {"__global__", "__aicore__"}


class Function(NamedTuple):
    """A declaration or a definition, outside any other function. Its parts follow each other."""

    head: Sequence[Token]  # up to the parameters, with any template head
    parameters: Sequence[Token]  # with their parentheses
    tail: Sequence[Token]  # qualifiers and initialisers, or a declaration's all up to its semicolon
    body: Sequence[Token]  # with its braces; empty for a declaration

    @property
    def tokens(self) -> list[Token]:
        return [*self.head, *self.parameters, *self.tail, *self.body]

    @property
    def name(self) -> Token:
        """In a specialisation it comes before template arguments."""
        if operator := next((token for token in self.head if token.text == "operator"), None):
            return operator
        depth = 0
        for token in reversed(self.head):
            depth += (token.text == ">") - (token.text == "<")
            if not depth and token.is_name:
                return token
        return self.parameters[0]

    def is_marked(self, *words: str) -> bool:
        return any(token.text in words for token in (*self.head, *self.tail))

    @property
    def is_kernel(self) -> bool:
        return self.is_marked("__global__")

    @property
    def is_device_only(self) -> bool:
        return self.is_marked(*_DEVICE_ONLY) and not self.is_marked("__host__", "__host_aicore__")

    @property
    def runs_on_device(self) -> bool:
        return self.is_marked(*_DEVICE_ONLY, "__host_aicore__")


def functions_in(tokens: Sequence[Token]) -> list[Function]:
    functions: list[Function] = []
    with suppress(BadInput):  # a bracket is never closed, which the compiler explains better
        functions.extend(_functions(tokens))
    return functions


def _functions(tokens: Sequence[Token]) -> Iterator[Function]:
    first = at = angles = 0
    parameters: slice | None = None
    while at < len(tokens):
        text, start = tokens[at].text, at
        if text == "operator":
            at = _end_of_operator_name(tokens, at)
        elif text == "__global__" or (text == "__aicore__" and parameters is None):
            angles, parameters = 0, None  # a comparison in the template head may have upset the count
        elif text in ("<", ">"):
            angles = max(angles + (1 if text == "<" else -1), 0)
        elif text in ("(", "[") or (text == "{" and _is_value(tokens, at, parameters, angles)):
            at = closing(tokens, at)
            if text == "(" and not (parameters or angles or text_at(tokens, start - 1) in _NOT_THE_NAME):
                parameters = slice(start, at + 1)
        elif text in ("{", ";", "}"):
            if parameters and text != "}":
                at = closing(tokens, at) if text == "{" else at
                body = start + (text == ";")
                head, tail = tokens[first : parameters.start], tokens[parameters.stop : body]
                yield Function(head, tokens[parameters], tail, tokens[body : at + 1])
            first, angles, parameters = at + 1, 0, None
        at += 1


def _end_of_operator_name(tokens: Sequence[Token], at: int) -> int:
    at += 1
    while text_at(tokens, at + 1) not in ("", "(", ";"):
        at += 1
    return at


def _is_value(tokens: Sequence[Token], at: int, parameters: slice | None, angles: int) -> bool:
    """Whether braces hold a template argument or a member's initial value, and not a body or a scope."""
    if parameters is None:
        return angles > 0 and text_at(tokens, closing(tokens, at) + 1) in (">", ",")
    has_initialisers = any(token.text == ":" for token in tokens[parameters.stop : at])
    return has_initialisers and (tokens[at - 1].is_name or tokens[at - 1].text == ">")
