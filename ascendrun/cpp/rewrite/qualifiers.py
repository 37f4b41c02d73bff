"""The qualifiers that say where code runs and data lies. The rewriter reads them, and a CPU's compiler gets none."""

import re

from ascendrun.cpp.rewrite.tokens import LITERAL

# What follows tells the attribute from a subscript by a variable of this name.
_BRACKETS = re.compile(
    rf"""{LITERAL}
    | (?P<device> \[\s*aicore\s*\] (?=\s*(?:[\w~]|::|\[\[|$)) | (?<=\))\s*\[\s*aicore\s*\] (?=\s*(?:\{{|->)) )
    | (?P<both> \[\s*(?:host\s*,\s*aicore|aicore\s*,\s*host)\s*\] (?!\s*[(<{{]) )""",
    re.VERBOSE | re.ASCII,
)
_QUALIFIER = re.compile(rf"{LITERAL}|(?P<qualifier>\b__(?:gm|aicore|host|host_aicore|kfc_workspace)__\b)", re.ASCII)
_SPELLINGS = {"device": " __aicore__ ", "both": " __host_aicore__ ", "qualifier": " "}


def without_brackets(text: str) -> str:
    """`[aicore]` and `[host, aicore]` become the macros that stand for them."""
    return _respell(text, _BRACKETS)


def without_qualifiers(text: str) -> str:
    return _respell(text, _QUALIFIER)


def _respell(text: str, pattern: re.Pattern[str]) -> str:
    """Nearly all lines are the system's, and have none of the words. Under -g3 the #define lines are kept."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if ("aicore" in line or "__gm__" in line or "__kfc_" in line or "__host__" in line) and not line.startswith(
            "#"
        ):
            lines[number] = pattern.sub(lambda found: _SPELLINGS.get(found.lastgroup or "", found[0]), line)
    return "\n".join(lines)
