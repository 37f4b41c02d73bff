"""Reading the commands of CMake files. Nothing is run: conditions are not judged, and only `set` is followed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

_BARE = r'[^\s()"#](?:[^\s()"#]|"[^"\n]*")*'  # as in NAME="text", it may hold quotes
_TOKEN = re.compile(rf'#\[(=*)\[.*?\]\1\]|#[^\n]*|"(?P<quoted>(?:\\.|[^"\\])*)"|(?P<bare>[()]|{_BARE})', re.DOTALL)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_KEYWORD = re.compile(r"[A-Z][A-Z_]+")


class Command(NamedTuple):
    name: str  # in lower case
    words: Sequence[str]
    file: Path

    def after(self, keyword: str) -> list[str]:
        """The values that follow a keyword such as `DEPENDENCIES`, up to the next one."""
        rest = self.words[self.words.index(keyword) + 1 :] if keyword in self.words else []
        values = [*rest[:1], *takewhile(lambda word: not _KEYWORD.fullmatch(word), rest[1:])]
        return [item for value in values for item in value.split(";") if item]


def commands_in(folder: Path) -> list[Command]:
    """Those of the folder's CMakeLists.txt, if it has one. A variable that it does not set stays as it is written."""
    file = folder / "CMakeLists.txt"
    variables = {"CMAKE_CURRENT_SOURCE_DIR": str(folder), "CMAKE_CURRENT_LIST_DIR": str(folder)}
    commands = []
    for name, words in calls_in(read_source(file) if file.is_file() else ""):
        commands.append(command := Command(name.lower(), [_expanded(word, variables) for word in words], file))
        if command.name == "set" and words:
            variables[words[0]] = ";".join(takewhile(lambda word: word != "CACHE", command.words[1:]))
    return commands


def read_source(file: Path) -> str:
    """Only names are looked for in it, so a comment in another encoding does no harm."""
    return file.read_text("utf-8-sig", "replace")


def _expanded(word: str, variables: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda found: variables.get(found[1], found[0]), word)


def calls_in(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each command's name and its words, as written. Inner parentheses are words too."""
    name, words, depth = "", list[str](), 0
    for token in _TOKEN.finditer(text):
        word = token["bare"] or token["quoted"]
        if token["bare"] in ("(", ")"):
            depth += 1 if word == "(" else -1
            if depth <= 0:
                yield name, words
                words, depth = [], 0
            elif word == ")" or depth > 1:
                words.append(word)
        elif word is not None and depth:
            words.append(word)
        elif word:
            name = word
