"""What a program's preprocessed text shows that it needs: the vendor's CPU mode, or GoogleTest."""

import re
from collections.abc import Collection

CPU_DEBUG_MACROS = {"ASCENDC_CPU_DEBUG": 1, "__CCE_KT_TEST__": 1, "ASCENDRUN_CPU_DEBUG": 1}
NO_PORTABILITY = "portability is not checked in a build for the CPU, whose text no chip's compiler sees"
GOOGLE_TEST_FOLDERS = ("gtest/", "gmock/")
INSTALL_GOOGLE_TEST = (
    "GoogleTest is not installed; install your system's package "
    "(apt install libgtest-dev libgmock-dev, dnf install gtest-devel gmock-devel or brew install googletest)"
)
_CALL = rb'^[^"\n]*\b%s\s*\('


def calls_cpu_library(text: bytes) -> bool:
    """Of a text made without the mode, where ICPU_RUN_KF is no macro unless the program has made it one."""
    names = [b"ICPU_RUN_KF", b"ICPU_SET_TILING_KEY", *[b"GmAlloc"] * (b'/tikicpulib.h"' in text)]
    return any(name in text and re.search(_CALL % name, text, re.MULTILINE) for name in names)


def google_test_libraries(texts: Collection[bytes]) -> list[str]:
    """For the headers that the system's package gave. A main() of the program's own wins over gtest_main's."""
    needs = {b"gmock/gmock.h": ["gmock"], b"gtest/gtest.h": ["gtest_main", "gtest"]}
    return [name for header in needs if any(header + b'" 1 3' in text for text in texts) for name in needs[header]]
