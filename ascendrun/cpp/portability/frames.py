"""Local variables that outgrow a core's stack.

An unoptimised frame also holds every temporary, so its size only says where to look. There each variable is followed
by a call whose template arguments tell its size.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ascendrun.cpp.portability.reach import Reach
from ascendrun.cpp.portability.source import Routine, Source
from ascendrun.cpp.product import Remark
from ascendrun.cpp.rewrite.tokens import Place, Token, closing, text_at
from ascendrun.report.faults import unportable
from ascendrun.report.site import source_text

STACK_BYTES = 32 * 1024
_RED_ZONE = 128  # bytes that a function may use beyond its frame
GAUGE = b"template <int, unsigned long> void ascendrun_gauge();\n"
_READING = re.compile(r"_Z15ascendrun_gaugeILi(\d+)ELm(\d+)E")
_USAGE = re.compile(r"^(.+?):(\d+):.*\t(\d+)\t", re.MULTILINE)
_DECLARATION = re.compile(r"(?:\w+(?: :: \w+)*(?: <[^;={}]*>)?(?: :: \w+)* )+(?:\* )*(\w+) [\[;=({,]")
_NO_VARIABLE = {
    *("return", "else", "do", "goto", "throw", "delete", "case", "if", "using", "typedef", "namespace", "static"),
    *("extern", "const", "constexpr", "struct", "class", "union", "enum"),
}
_ON_CHIP = re.compile(r"__(?:ubuf|cbuf|ca|cb|cc|fbuf|biasbuf)__")


class Local(NamedTuple):
    name: Token
    routine: Routine
    end: int  # of its declaration, in the text
    block_end: int


def large_frames(usage: str) -> set[Place]:
    """Their functions' places, from what -fstack-usage writes."""
    return {(file, int(line)) for file, line, size in _USAGE.findall(usage) if int(size) > STACK_BYTES - _RED_ZONE}


def locals_to_gauge(source: Source, frames: Collection[Place]) -> list[Local]:
    files = {each.function.name.file for each in source.device_routines} if frames else ()
    # An old g++ gives a file's name without its folder.
    places = [(file, line) for name, line in frames for file in files if name in (file, os.path.basename(file))]
    large = [each for each in source.device_routines if not each.is_constexpr and any(map(each.covers, places))]
    return [local for routine in large for local in _locals_in(routine, routine.function.body)]


def gauge(number: int, local: Local) -> str:
    return f" ::ascendrun_gauge<{number}, sizeof({local.name.text})>();"


def oversized_frames(gauged: Sequence[Local], reach: Reach) -> Iterator[Remark]:
    """For each function, the largest of the variables that are alive together and do not fit."""
    worst: dict[Routine, tuple[int, Place, str]] = {}
    for routine, definition in reach.on_device:
        readings = (found for _, symbol in definition.uses if (found := _READING.match(symbol)))
        sizes = {int(found[1]): int(found[2]) for found in readings}
        for number in sizes:
            alive = [each for each in sizes if gauged[each].end <= gauged[number].end < gauged[each].block_end]
            if (total := sum(sizes[each] for each in alive)) > STACK_BYTES:
                largest = gauged[max(alive, key=sizes.__getitem__)].name
                worst[routine] = max(worst.get(routine, (0, ("", 0), "")), (total, largest.place, largest.text))
    for routine, (total, place, name) in worst.items():
        message = f"{routine.name} has {total:,} bytes of local variables, and a core's stack has {STACK_BYTES:,}"
        yield Remark(unportable(message, f"keep {name} in a TBuf or in global memory"), *place)


def _locals_in(routine: Routine, block: Sequence[Token]) -> Iterator[Local]:
    first = at = 1
    while at < len(block) - 1:
        text = block[at].text
        if text in ("(", "[", "{"):
            start, at = at, closing(block, at)
            if text != "{" or text_at(block, at + 1) in (";", ","):
                yield from _lambdas_locals(routine, block[start - 1 : at + 1])
            else:
                if block[first].text not in ("struct", "class", "union", "enum"):
                    yield from _locals_in(routine, block[start : at + 1])
                first = at + 1
        elif text == ";":
            yield from (Local(name, routine, block[at].end, block[-1].end) for name in _declared(block[first : at + 1]))
            first = at + 1
        at += 1


def _lambdas_locals(routine: Routine, tokens: Sequence[Token]) -> Iterator[Local]:
    at = 1
    while at < len(tokens):
        if tokens[at].text == "{" and tokens[at - 1].text in (")", "]", "mutable"):
            start, at = at, closing(tokens, at)
            yield from _locals_in(routine, tokens[start : at + 1])
        at += 1


def _declared(statement: Sequence[Token]) -> list[Token]:
    found = _DECLARATION.match(" ".join(token.text for token in statement))
    if not found or _NO_VARIABLE & set(found[0].split()) or _ON_CHIP.search(source_text(*statement[0].place)):
        return []
    at = found[0].count(" ") - 1
    names = [statement[at]]
    while (at := at + 1) < len(statement):
        if statement[at].text in ("(", "[", "{"):
            at = closing(statement, at)
        elif statement[at].text == "," and text_at(statement, at + 2) == "[":
            names.append(statement[at + 1])
    return names
