"""Reading the verdict that a program or a script prints. Many never set an exit status."""

import re
from typing import NamedTuple

_PASS = r"pass(?:ed)?"
_FAIL = r"fail(?:ed|s|ures?)?"
_JUDGING = r"compar|verif|check|accura|precision|golden match"
_FLAGS = re.IGNORECASE | re.ASCII  # a word ends where Chinese text begins

# GoogleTest says PASSED of a test that compares nothing, and a test's name may hold any word.
_GTEST_LINE = re.compile(r"\[( RUN +| +OK |-+|=+| +SKIPPED )\]|\[  PASSED  \] \d+ test|Running main\(\) from")
_FILE_NAME = re.compile(r"[\w.-]*/[\w./-]*[a-z][\w./-]*|[\w-]+\.(?:bin|npy|py|cpp|h|txt)\b", _FLAGS)
_OUT_OF = r"(\d+)(?: ?/ ?| (?:out )?of )(\d+)"
_ALL_OF = re.compile(rf"{_OUT_OF} (?:\w+ )?(?:{_PASS}\b|通过)|(?:\b{_PASS}|通过):? {_OUT_OF}", _FLAGS)
# A share is no verdict by itself.
_RATE = re.compile(rf"\b(?:{_PASS}|{_FAIL})(?:ing)? (?:rate|ratio)\b|(?:通过|失败)(?:率|比例)", _FLAGS)
# "Failed: 0", "0 FAILED", "0/8 failures" and "0 test(s) failed" deny their word, but "case 0 failed" does not.
_NONE_OF = re.compile(
    rf"(?:\b(?:{_PASS}|{_FAIL}|mismatch\w*|errors?)|通过|失败)(?: [a-z]+|数量?)? ?[:=\uff1a] ?(?:0+(?![\d.x])|none\b)"
    rf"|(?:(?:^|[,;:(|]|(?<=passed)|\b(?:and|with)) *0|\b0 ?/ ?\d+|\bno) "
    rf"(?:[a-z()]+ )?(?:{_PASS}|{_FAIL}|mismatch\w*)\b(?! ?[:=] ?\d)",
    _FLAGS,
)
_FAILED = re.compile(
    rf"\b{_FAIL}\b|\bnot {_PASS}\b|\bresult (?:is )?(?:error|wrong)|(?:{_JUDGING}|{_PASS}).*[:=] ?False\b"
    rf"|\b{_PASS}\W+[1-9]\d* wrong\b|失败|[不未]通过",
    _FLAGS,
)
_PASSED = re.compile(
    rf"\b{_PASS}\b|(?:{_JUDGING}).*(?:\bsuccess|成功|[:=] ?True\b)|\[success\].*(?:{_JUDGING})|通过", _FLAGS
)
# These come before a pass too, where some wrong elements are allowed.
_DOUBTFUL = re.compile(r"\bmismatch|\[error\]|^error:", _FLAGS)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\r?\n(?: .*\n)*([^\r\n]*)", re.MULTILINE)
_STRING = re.compile(r'"((?:\\.|[^"\\\n])*)"')


class Said(NamedTuple):
    passed: bool | None  # None if it gave no verdict
    line: str = ""  # the first that says so
    died: bool = False  # a Python script did, so its failure says nothing of the numbers


def read_verdict(output: str) -> Said:
    """One failure outweighs any number of passes."""
    output = _COLOUR.sub("", output)
    if traceback := _TRACEBACK.search(output):
        return Said(False, traceback[1], died=not traceback[1].startswith("AssertionError"))
    first_pass = first_doubt = None
    for line in dict.fromkeys(line.strip() for line in output.splitlines()):
        if _GTEST_LINE.match(line):
            continue
        words = _NONE_OF.sub(" ", _RATE.sub(" ", _FILE_NAME.sub(" ", line)))
        shares = [[int(count) for count in found if count] for found in _ALL_OF.findall(words)]
        if _FAILED.search(words) or any(passed < total for passed, total in shares):
            return Said(False, line)
        if _PASSED.search(words) and all(total for _, total in shares):
            first_pass = first_pass or line
        elif _DOUBTFUL.search(words):
            first_doubt = first_doubt or line
    return Said(True, first_pass) if first_pass else Said(False, first_doubt) if first_doubt else Said(None)


def can_print_a_pass(code: str) -> bool:
    """Whether the source has a text that would be read as one. If so, its silence is a failure."""
    return any(read_verdict(text.replace("\\n", "\n")).passed for text in _STRING.findall(code))
