"""Findings, folded across cores and tiles, and the report that holds them."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from ascendrun.device.faults import Violation
from ascendrun.device.source import Site, file_and_line, source_text
from ascendrun.errors import BadInput

KINDS = (
    *("out-of-bounds", "misaligned", "capacity", "illegal-operand", "truncated-copy", "overlap", "undefined"),
    *("race", "cache-line", "queue", "flag", "deadlock", "leak", "crash"),
)


class Location(NamedTuple):
    file: str
    line: int
    note: str = ""

    @property
    def text(self) -> str:
        return source_text(self.file, self.line)


class Finding:
    """One problem at one set of source lines. The numbers in its message are the first occurrence's."""

    def __init__(self, violation: Violation, locations: list[Location]) -> None:
        self.kind = violation.kind
        self.severity = violation.severity
        self.help = violation.help
        self.locations = locations
        self.tiling = ""  # the fields that an operator's launch was given, if they may explain the finding
        self.count = 0
        self.cores: dict[str, None] = {}
        self._message = violation.message

    @property
    def message(self) -> str:
        if not self.cores:
            return self._message
        others = len(self.cores) - 1
        return f"{self._message} ({next(iter(self.cores))}{f' and {others} more' if others else ''})"

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """The labelled lines below the source lines."""
        return [(label, text) for label, text in (("tiling", self.tiling), ("help", self.help)) if text]

    def repeat(self, core: str) -> None:
        self.count += 1
        if core:
            self.cores[core] = None

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "severity": self.severity,
            "message": self.message,
            "count": self.count,
            "locations": [location._asdict() for location in self.locations],
            "help": self.help,
        }

    def __str__(self) -> str:
        lines = [f"{self.severity}[{self.kind}]: {self.message}"]
        lines += [f"  {at.file}:{at.line}  {at.text}  {at.note}".rstrip() for at in self.locations]
        return "\n".join(lines + [f"  {label}: {text}" for label, text in self.remarks])

    def __repr__(self) -> str:
        lines = ", ".join(f"{os.path.basename(at.file)}:{at.line}" for at in self.locations)
        return f"{self.severity}[{self.kind}]: {self.message} at {lines}"


class _IgnoreRule(NamedTuple):
    kind: str
    file: str
    line: int | None

    @staticmethod
    def parse(text: str) -> "_IgnoreRule":
        kind, _, place = text.partition(":")
        if kind not in KINDS:
            raise BadInput(f"--ignore {text}: there is no kind {kind!r}; choose one of {', '.join(KINDS)}")
        file, colon, line = place.rpartition(":")
        if not colon:
            return _IgnoreRule(kind, place, None)
        if not line.isdecimal():
            raise BadInput(f"--ignore {text}: {line!r} is not a line number")
        return _IgnoreRule(kind, file, int(line))

    def matches(self, finding: Finding) -> bool:
        return finding.kind == self.kind and (not self.file or any(map(self._is_at, finding.locations)))

    def _is_at(self, location: Location) -> bool:
        path = os.path.abspath(location.file)
        is_file = path == os.path.abspath(self.file) or path.endswith(os.sep + os.path.normpath(self.file))
        return is_file and self.line in (None, location.line)


class Report:
    """Everything that the launches of one device found."""

    def __init__(self, ignore: Sequence[str] = (), strict: bool = False) -> None:
        self.findings: list[Finding] = []
        self.silenced = 0
        self.on_finding: Callable[[Finding], None] | None = None  # hears of each new one at once
        self._rules = [_IgnoreRule.parse(text) for text in ignore]
        self._strict = strict
        self._folded: dict[Hashable, Finding] = {}

    @property
    def failed(self) -> bool:
        return any(self._strict or finding.severity == "error" for finding in self.findings)

    def add(
        self,
        violation: Violation,
        site: Site | None,
        core: str = "",
        *,
        note: str = "",
        subject: Hashable = None,
        is_fatal: bool = False,
    ) -> Finding:
        """Count one occurrence. Findings at the same lines fold unless their `subject` differs.

        A fatal one ended the launch, so it cannot be silenced.
        """
        places = [*violation.places, *([(site, note)] if site else [])]
        locations = [Location(*file_and_line(at), role) for at, role in places if at[0]]
        lines = frozenset(location[:2] for location in locations) or violation.message
        key = (violation.kind, violation.severity, lines, subject, is_fatal)
        finding = self._folded.get(key)
        if finding is None:
            finding = self._folded[key] = Finding(violation, locations)
            if not is_fatal and any(rule.matches(finding) for rule in self._rules):
                self.silenced += 1
            else:
                self.findings.append(finding)
                if self.on_finding:
                    self.on_finding(finding)
        finding.repeat(core)
        return finding
