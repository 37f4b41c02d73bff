"""Which of a program's variables a hook has met. It is worked out late, since most runs never ask."""

import re
from collections.abc import Callable
from functools import cache

from ascendrun.cpp.bridge.stacks import Stacks
from ascendrun.cpp.product import Product
from ascendrun.errors import BadInput
from ascendrun.report.faults import Violation, unportable
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Site

_NOT_THE_USERS = re.compile(r"(?:ascendrun|AscendC|std)::|guard variable|(?:block_idx|block_num|g_coreType)$")
_READ_NAME = re.compile(r"\b(\w+)\b(?!\s*(?:\[[^]]*\]\s*)*(?:=[^=]|\.))")
_ARGUMENT = re.compile(r"(?:^|(?<=[(,]))\s*(\w+)\s*(?=[,)])")
_POINTER_BYTES = 8
_UNSET_HELP = "give it a value where it is declared, or on every path that leads here"
_SHARED_HELP = "keep it in the kernel's object or in a local variable, and pass it to the functions that need it"


class Variables:
    def __init__(self, product: Product, stacks: Stacks) -> None:
        self._product, self._stacks = product, stacks
        self.unchecked = {*product.unchecked}
        self._statics = cache(self._statics_of)

    def read_unset(self, site: Site, size: int, report: Callable[[Violation], None]) -> bool:
        """False if the line names nothing that lacks a first value. Then it copies a struct, which does no harm."""
        code, bare = site.innermost.text.partition("//")[0], self._product.bare_names
        read = [name for name in dict.fromkeys(_READ_NAME.findall(code)) if name in bare or f"*{name}" in bare]
        passed = _ARGUMENT.findall(code)  # an unset pointer is a usual argument for what is absent
        pointers = [name for name in passed if f"*{name}" in bare]
        excused = passed if pointers and size == _POINTER_BYTES else pointers  # which of them it was cannot be told
        if names := [name for name in read if name not in excused]:
            message = f"{' or '.join(names)} is read, but nothing has set it"
            report(Violation(Kind.UNDEFINED, message, _UNSET_HELP, Severity.WARNING))
        return bool(read)

    def shared_write(self, part: int, offset: int) -> Violation | None:
        """Of a core's store at this offset of a shared object."""
        tables = (each for each in self._product.tables if each.part == part)
        if self._product.is_cpu_debug or any(0 <= offset - each.offset < each.size for each in tables):
            return None
        for start, size, name in self._statics(part):
            if 0 <= offset - start < size and not _NOT_THE_USERS.match(name):
                from ascendrun.cpp.toolchain.symbolizer import plain_name

                message = f"the kernel changes {plain_name(name)}, a global or static variable"
                return unportable(f"{message}, which all cores share here and may not on a chip", _SHARED_HELP)
        return None

    def _statics_of(self, part: int) -> list[tuple[int, int, str]]:
        from ascendrun.cpp.toolchain.symbolizer import variables_in

        try:
            return variables_in(self._stacks.tables[part])
        except (BadInput, OSError, ValueError) as error:
            self.unchecked.add(f"a kernel's changes to global variables are not checked: {error}")
            return []
