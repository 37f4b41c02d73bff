"""The compiler's own checks of the C++, whose handlers are ours. A compiler gets those that it has."""

import os
from typing import NamedTuple

from ascendrun.cpp.building.cache import build_folder, is_cached, stored_as
from ascendrun.cpp.product import NO_WRAPS
from ascendrun.cpp.toolchain.compiler import Compiler

NO_NARROWING = "whether values fit a plain tiling struct is not checked with this compiler; clang++ can show it"
_NO_MARKS = "variables that nothing set are not checked: this source builds only without that check"
_DIVISION, _NARROWING = "-fsanitize=integer-divide-by-zero", "-fsanitize=implicit-integer-truncation"


class Checks(NamedTuple):
    options: tuple[str, ...] = ()
    for_wraps: tuple[str, ...] = ()  # of offsets, so only where there are kernels
    unchecked: tuple[str, ...] = ()  # for the summary
    preamble: bytes = b""  # before the preprocessed source
    marks_variables: bool = True

    def without_marks(self) -> "Checks":
        return self._replace(marks_variables=False, unchecked=(*self.unchecked, _NO_MARKS))

    @property
    def sees_narrowing(self) -> bool:
        return _NARROWING in self.options


_CLANG = Checks(
    (_DIVISION, "-fsanitize=array-bounds", _NARROWING, "-fstack-clash-protection"),
    # clang++ leaves signed arithmetic unchecked under -fwrapv. What it checks wraps all the same.
    ("-fno-wrapv", "-fsanitize=signed-integer-overflow,unsigned-integer-overflow"),
)
_OLD_CLANG = _CLANG._replace(options=_CLANG.options[:-1])
_GCC = Checks(
    (_DIVISION, "-fsanitize=bounds-strict", "-fstack-clash-protection"),
    unchecked=(NO_WRAPS,),
    preamble=b"namespace ascendrun { struct StoresByMember {}; }\n",  # for element_types.h
)
_OTHER = Checks(unchecked=("array indices are not checked with this compiler", NO_WRAPS))
NO_CHECKS = Checks(
    unchecked=("the C++ itself is not checked: this source builds only without those checks",), marks_variables=False
)
_known: dict[str, Checks] = {}


def checks_of(compiler: Compiler) -> Checks:
    if compiler.identity not in _known:
        choices = {(*each.options, *each.for_wraps): each for each in (_CLANG, _GCC, _OLD_CLANG)}
        _known[compiler.identity] = choices.get(first_taken(compiler, *choices), _OTHER)
    return _known[compiler.identity]


def first_taken(compiler: Compiler, *choices: tuple[str, ...]) -> tuple[str, ...]:
    """The first of these lists of options that it takes, or none. Only a success is kept, as a failure may pass."""
    marks = {each: build_folder(f"takes {compiler.identity} {choices} {each}") for each in choices}
    for options, mark in marks.items():
        if is_cached(mark):
            return options
    for options, mark in marks.items():
        if compiler.run([*options, "-E", "-x", "c++", os.devnull]).succeeded:
            with stored_as(mark):
                return options
    return ()
