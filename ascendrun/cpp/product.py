"""A finished build: a folder with a shared object for each side that needs its own, and a list of contents."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.cpp.sides import Side
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity

_CONTENTS = "contents.json"


class Remark(NamedTuple):
    """A finding that the build made. It is reported whenever the program is loaded."""

    violation: Violation
    file: str
    line: int


class Table(NamedTuple):
    """A variable that the source places in global memory."""

    name: str
    part: int
    offset: int  # from the part's first byte
    size: int
    is_constant: bool


class Product(NamedTuple):
    folder: Path
    parts: Mapping[Side, int]  # the number of the shared object that serves each side; the host's is 0
    files: Sequence[str]  # the user's
    remarks: Sequence[Remark]
    tables: Sequence[Table]
    is_cpu_debug: bool

    @property
    def objects(self) -> list[Path]:
        return [object_in(self.folder, number) for number in sorted({*self.parts.values()})]

    def save(self) -> None:
        parts = {side.name: number for side, number in self.parts.items()}
        remarks = [(*remark.violation[:4], remark.file, remark.line) for remark in self.remarks]
        contents = [parts, self.files, remarks, self.tables, self.is_cpu_debug]
        (self.folder / _CONTENTS).write_text(json.dumps(contents), "ascii")

    @staticmethod
    def load(folder: Path) -> "Product":
        parts, files, remarks, tables, is_cpu_debug = json.loads((folder / _CONTENTS).read_bytes())
        return Product(
            folder,
            {Side[name]: number for name, number in parts.items()},
            files,
            [
                Remark(Violation(Kind(kind), message, help, Severity(severity)), file, line)
                for kind, message, help, severity, file, line in remarks
            ],
            [Table(*table) for table in tables],
            is_cpu_debug,
        )


def object_in(folder: Path, number: int) -> Path:
    return folder / f"{number}.so"
