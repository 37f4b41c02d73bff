"""Reading the errors out of what g++, clang++ and the linker print."""

import re
from collections.abc import Iterator

from ascendrun.cpp.headers import is_own_header
from ascendrun.errors import Diagnostic

_LOCATED = re.compile(
    r"(?P<file>.+?):(?P<line>\d+):(?:\d+:)? +(?:(?P<kind>(?:fatal )?error|note|sorry, unimplemented): )?(?P<text>.*)"
)
_UNLINKED = re.compile(
    r"^(?:(?:.*: )?(?P<file>[^:\n]+):(?P<line>\d+)(?::\(.*?\))?: |.*?)"
    r"(?P<text>undefined reference to .*|multiple definition of [^;\n]*)",
    re.MULTILINE,
)
# What only g++ refuses. The vendor's compiler is built on clang.
_ONLY_GCC = re.compile(
    r"weak declaration of .* (must be public|being applied to a already existing, static)"
    r"|explicit specialization in non-namespace scope|changes meaning of"
    r"|designator order for field"
    r"|non-trivial designated initializers|cannot bind packed field"
    r"|attributes are not allowed on a function-definition|with constructor not allowed in anonymous aggregate"
)


def compile_errors(messages: str) -> list[Diagnostic]:
    """An error inside one of our templates is moved to the user's line that it was instantiated from."""
    return list(dict.fromkeys(_errors(messages)))


def _errors(messages: str) -> Iterator[Diagnostic]:
    located = [found for line in messages.splitlines() if (found := _LOCATED.fullmatch(line))]
    for index, found in enumerate(located):
        if found["kind"] in (None, "note"):
            continue
        place = found
        if is_own_header(found["file"]):
            before = (each for each in reversed(located[:index]) if "required from" in each["text"])  # g++
            after = (each for each in located[index:] if "requested here" in each["text"])  # clang++
            place = next((each for each in (*before, *after) if not is_own_header(each["file"])), found)
        yield Diagnostic(place["file"], int(place["line"]), found["text"])


def link_errors(messages: str) -> list[Diagnostic]:
    """One for each symbol. Where the linker gives no place, the file is empty and the line is 0."""
    found: dict[str, Diagnostic] = {}
    for each in _UNLINKED.finditer(messages):
        found.setdefault(each["text"], Diagnostic(each["file"] or "", int(each["line"] or 0), each["text"]))
    return list(found.values())


def is_taken_by_clang(error: Diagnostic) -> bool:
    return bool(_ONLY_GCC.search(error.message))
