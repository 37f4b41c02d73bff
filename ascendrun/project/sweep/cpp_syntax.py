"""A C++ source as nested brackets and statements, without directives, namespaces' prefixes and template arguments."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ascendrun.cpp.rewrite.tokens import Token, scan
from ascendrun.project.layout import code_of

_CONSTANT_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+([-+*/\d(). \t]+)$", re.MULTILINE)
_LONG_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\r?\n)+.*", re.MULTILINE)
_PAIRS = {"==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/="}
_IN_TYPES = {"::", ",", "*", "<", ">", "[", "]"}
_BEFORE_A_BLOCK = {"namespace", "class", "struct", "extern", "else", "do", "try"}
_ACCESS = {"public", "protected", "private"}


class Group(NamedTuple):
    opening: str
    items: list["Item"]
    line: int


Item: TypeAlias = str | Group


def is_name(item: Item) -> bool:
    return isinstance(item, str) and item.isidentifier()


def parse(file: Path) -> list[Item]:
    text = _CONSTANT_MACRO.sub(r"auto \1 = \2;", code_of(file))
    tokens = scan(_LONG_DIRECTIVE.sub(lambda found: "\n" * found[0].count("\n"), text))
    nest, at = [Group("", [], 0)], 0
    while at < len(tokens):
        token, items = tokens[at], nest[-1].items
        if token.text in ("(", "[", "{"):
            nest.append(group := Group(token.text, [], token.line))
            items.append(group)
        elif token.text in (")", "]", "}"):
            nest = nest[:-1] or nest
        elif token.text == "::":
            del items[len(items) - (tokens[at - 1].end == token.start and bool(items) and is_name(items[-1])) :]
        elif token.text == "<" and items and is_name(items[-1]) and (end := _end_of_arguments(tokens, at)):
            at = end
        elif items and tokens[at - 1].end == token.start and tokens[at - 1].text + token.text in _PAIRS:
            items[-1] = tokens[at - 1].text + token.text
        else:
            items.append(token.text)
        at += 1
    return nest[0].items


def _end_of_arguments(tokens: Sequence[Token], start: int) -> int | None:
    """Of a template. None if the `<` compares."""
    depth = 0
    for at in range(start, len(tokens)):
        text = tokens[at].text
        if not (text in _IN_TYPES or text.isidentifier() or text.isdecimal()):
            break
        if not (depth := depth + (text == "<") - (text == ">")):
            return at
    return None


def split(items: Sequence[Item]) -> list[list[Item]]:
    """At the commas."""
    parts: list[list[Item]] = [[]]
    for item in items:
        if item == ",":
            parts.append([])
        else:
            parts[-1].append(item)
    return [part for part in parts if part]


def statements(items: Sequence[Item]) -> Iterator[tuple[list[Item], Group | None]]:
    """Each with its block, if it ends in one."""
    head: list[Item] = []
    for item in items:
        if item == ";" or (item == ":" and len(head) == 1 and str(head[0]) in _ACCESS):
            yield head, None
            head = []
        elif isinstance(item, Group) and item.opening == "{" and _opens_a_block(head):
            yield head, item
            head = []
        else:
            head.append(item)


def _opens_a_block(head: Sequence[Item]) -> bool:
    if not head or (isinstance(head[0], str) and head[0] in _BEFORE_A_BLOCK):
        return True
    has_parentheses = any(isinstance(item, Group) and item.opening == "(" for item in head)
    return has_parentheses and "=" not in head and head[0] != "return"
