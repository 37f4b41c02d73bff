"""The tokens of a preprocessed source, without those of the system's headers."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ascendrun.errors import BadInput, Diagnostic

_MARKER = r'^# (?P<line>\d+) "(?P<file>(?:[^"\\\n]|\\.)*)"(?P<flags>[ \d]*)$'
_LATER_MARKER = re.compile("\n" + _MARKER.removeprefix("^"), re.MULTILINE)  # a literal start is far quicker to find
_OPENED_FILE = re.compile(rb'\n# 1 "((?:[^"\\\n]|\\.)*)" 1$', re.MULTILINE)
LITERAL = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_TOKEN = re.compile(
    rf"""(?P<marker>{_MARKER.replace("#", "[#]").replace(" ", "[ ]", 2)})
    | (?P<newline>\n)
    | (?P<directive>^[ \t]*[#][^\n]*)
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{{0,16}})\((?s:.*?)\)(?P=fence)"
    | (?:u8|[uUL])?{LITERAL}
    | \.?\d(?:[eEpP][+-]|'\w|[\w.])*
    | [\w$\x80-\xff]+
    | :: | -> | \S""",
    re.MULTILINE | re.VERBOSE | re.ASCII,
)
_PARTNERS = {"(": ")", "[": "]", "{": "}"}
# A file and a line.
Place = tuple[str, int]


class Token(NamedTuple):
    text: str
    start: int
    end: int
    file: str
    line: int

    @property
    def place(self) -> Place:
        return self.file, self.line

    @property
    def is_name(self) -> bool:
        return self.text.isidentifier() or (self.text[0] > "\x7f" and self.text[-1] not in "\"'")

    def error(self, message: str) -> BadInput:
        return BadInput(f"{self.file}:{self.line}: {message}").at([Diagnostic(self.file, self.line, message)])


def scan(text: str) -> list[Token]:
    """`text` has one character for each byte, since a source may be in any encoding."""
    tokens: list[Token] = []
    system_files: set[str] = set()
    file, line, position = "", 1, 0
    while found := _TOKEN.search(text, position):
        position = found.end()
        if found["marker"]:
            if {"1", "3"} <= set(found["flags"].split()):
                system_files.add(found["file"])
            if found["file"] in system_files:
                position = _next_file(text, position, system_files)
            else:
                file, line = unescape(found["file"]), int(found["line"]) - 1
        elif found["newline"]:
            line += 1
        elif not found["directive"]:
            tokens.append(Token(found[0], found.start(), position, file, line))
            line += found[0].count("\n")
    return tokens


def opened_files(text: bytes) -> list[str]:
    """The headers that were included, but for the system's."""
    return [unescape(name.decode("latin-1")) for name in _OPENED_FILE.findall(text)]


def _next_file(text: str, position: int, system_files: set[str]) -> int:
    """Where the next marker is that leaves the system's headers. They are nearly all of the text."""
    for marker in _LATER_MARKER.finditer(text, position):
        if marker["flags"].startswith(" 1 3"):
            system_files.add(marker["file"])
        elif marker["file"] not in system_files:
            return marker.start() + 1
    return len(text)


def unescape(name: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 8)) if escape[1].isdigit() else {"n": "\n", "t": "\t"}.get(escape[1], escape[1])

    return os.fsdecode(re.sub(r"\\([0-3][0-7]{2}|\D)", character, name).encode("latin-1"))


def closing(tokens: Sequence[Token], index: int) -> int:
    """The index of the bracket that closes the one at `index`."""
    opener, depth = tokens[index].text, 0
    for at in range(index, len(tokens)):
        depth += (tokens[at].text == opener) - (tokens[at].text == _PARTNERS[opener])
        if not depth:
            return at
    raise tokens[index].error(f"this '{opener}' is never closed")


def opening(tokens: Sequence[Token], index: int) -> int:
    """The index of the bracket that the one at `index` closes."""
    closer, depth = tokens[index].text, 0
    opener = next(key for key, value in _PARTNERS.items() if value == closer)
    for at in range(index, -1, -1):
        depth += (tokens[at].text == closer) - (tokens[at].text == opener)
        if not depth:
            return at
    raise tokens[index].error(f"this '{closer}' closes nothing")


def text_at(tokens: Sequence[Token], index: int) -> str:
    return tokens[index].text if 0 <= index < len(tokens) else ""


def arguments_at(tokens: Sequence[Token], index: int) -> Sequence[Token]:
    """Those between the parentheses that follow the token at `index`."""
    if text_at(tokens, index + 1) != "(":
        raise tokens[index].error(f"{tokens[index].text} needs its arguments in parentheses")
    return tokens[index + 2 : closing(tokens, index + 1)]


def spell(tokens: Sequence[Token]) -> str:
    """The tokens on one line. Neighbours stay together, since they may be one operator."""
    gaps = [" " * (before.end != after.start) for before, after in pairwise(tokens)]
    return "".join(gap + token.text for gap, token in zip(["", *gaps], tokens, strict=False))


class Edits:
    """Changes to a text that leave every line where it was."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._changes: list[tuple[int, int, str]] = []

    def insert(self, position: int, text: str) -> None:
        self._changes.append((position, position, text))

    def append_to(self, token: Token, text: str) -> None:
        """Code of our own, which no finding or error is to take for the user's line."""
        file = "".join(f"\\{byte:03o}" for byte in os.fsencode(token.file))
        self.insert(token.end, f'\n# 1 "<generated>"\n{text}\n# {token.line} "{file}"\n')

    def replace(self, tokens: Sequence[Token], text: str = "") -> None:
        """Put `text` where the first token is, and blank out the others."""
        for token in tokens:
            self._changes.append((token.start, token.end, text.ljust(len(token.text)) + "\n" * token.text.count("\n")))
            text = ""

    def apply(self) -> str:
        parts, position = [], 0
        for start, end, text in sorted(self._changes, key=lambda change: change[:2]):
            parts += [self._text[position:start], text]
            position = max(position, end)
        return "".join(parts) + self._text[position:]
