"""Findings, folded across cores and tiles, and the report that holds them."""

import os
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from ascendrun.errors import BadInput
from ascendrun.report.faults import Mention, Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.render import Piece, lay_out
from ascendrun.report.site import Frame, Site, source_text

_ALSO_KNOWN_AS = {Kind.OVERFLOW: Kind.ILLEGAL_OPERAND}  # to `--ignore`


class _Line(NamedTuple):
    file: str
    line: int
    note: str = ""


class Location(_Line):
    """A line that takes part in a finding. It unpacks as three values, so its callers are no field."""

    callers: tuple[Frame, ...] = ()  # outwards

    @staticmethod
    def of(site: Site, note: str) -> "Location":
        location = Location(site.innermost.file, site.innermost.line, note)
        location.callers = site.frames[1:]
        return location

    @property
    def text(self) -> str:
        return source_text(self.file, self.line)

    @property
    def stack(self) -> tuple[Frame, ...]:
        """This line and its callers. Functions are left out, as a template's name varies with its arguments."""
        return Frame(self.file, self.line), *(Frame(caller.file, caller.line) for caller in self.callers)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"callers": [caller._asdict() for caller in self.callers]}


def _locate(places: Sequence[Mention]) -> list[Location]:
    return [Location.of(at, role) for at, role in places if at.frames]


class Finding:
    """One problem at one set of call stacks. The numbers in its message are the first occurrence's."""

    def __init__(self, violation: Violation, locations: list[Location]) -> None:
        self.kind = violation.kind
        self.severity = violation.severity
        self.help = violation.help
        self.tensor = violation.tensor
        self.at_fault = locations  # what it is folded and silenced by
        self.locations = [*_locate(violation.background), *locations]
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

    def fails(self, strict: bool) -> bool:
        return self.severity is Severity.ERROR or (strict and self.kind is not Kind.PORTABILITY)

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
            "locations": [location.to_json() for location in self.locations],
            "help": self.help,
        }

    def pieces(self) -> Iterator[Piece]:
        lines = [(location.stack, location.note) for location in self.locations]
        return lay_out(f"{self.severity}[{self.kind}]", self.message, self.count, lines, self.remarks)

    def __str__(self) -> str:
        return "".join(piece.text for piece in self.pieces())

    def __repr__(self) -> str:
        lines = ", ".join(f"{os.path.basename(at.file)}:{at.line}" for at in self.locations)
        return f"{self.severity}[{self.kind}]: {self.message} at {lines}"


class _IgnoreRule(NamedTuple):
    kind: Kind
    file: str
    line: int | None

    @staticmethod
    def parse(text: str) -> "_IgnoreRule":
        kind, _, place = text.partition(":")
        if kind not in list(Kind):
            raise BadInput(f"--ignore {text}: there is no kind {kind!r}; choose one of {', '.join(Kind)}")
        file, colon, line = place.rpartition(":")
        if not colon:
            return _IgnoreRule(Kind(kind), place, None)
        if not line.isdecimal():
            raise BadInput(f"--ignore {text}: {line!r} is not a line number")
        return _IgnoreRule(Kind(kind), file, int(line))

    def matches(self, finding: Finding) -> bool:
        """A rule with a line may name a caller, which silences one use of a helper and not the others."""
        frames = [frame for at in finding.at_fault for frame in at.stack[: 1 if self.line is None else None]]
        kinds = (finding.kind, _ALSO_KNOWN_AS.get(finding.kind))
        return self.kind in kinds and (not self.file or any(map(self._is_at, frames)))

    def _is_at(self, frame: Frame) -> bool:
        path = os.path.abspath(frame.file)
        is_file = path == os.path.abspath(self.file) or path.endswith(os.sep + os.path.normpath(self.file))
        return is_file and self.line in (None, frame.line)


class Report:
    """Everything that the launches of one device found. It can be pickled."""

    # Set in a child process, which may not live to hand over its reports. It hears of each new finding at once.
    watcher: ClassVar[Callable[["Report", Finding, bool], None] | None] = None

    def __init__(self, ignore: Sequence[str] = (), strict: bool = False, portable: bool = False) -> None:
        self.findings: list[Finding] = []
        self.silenced = 0
        self.unchecked: set[str] = set()  # what could not be checked, for the summary
        self.profile: Any = None  # the profiler's, if the options ask for one
        self.memory: dict[Hashable, Any] = {}  # the maps of on-chip memory, if they ask for those
        self.inquiry: Any = None  # about the run's numbers, until it is concluded
        self.why: Any = None  # its answer, or the error in its question
        self._rules = [_IgnoreRule.parse(text) for text in ignore]
        self._strict = strict
        self._portable = portable
        self._folded: dict[Hashable, Finding] = {}

    def __repr__(self) -> str:
        return f"Report(findings={self.findings}, silenced={self.silenced}, profile={self.profile})"

    def __getstate__(self) -> dict[str, Any]:
        """The keys for folding mean something only in the process that made them."""
        return vars(self) | {"_folded": {}, "inquiry": None}

    def conclude(self) -> None:
        """At the very end of a run, since an inquiry spoils the device's memories."""
        inquiry, self.inquiry = self.inquiry, None
        if inquiry:
            inquiry.conclude(self)

    @property
    def failed(self) -> bool:
        return any(finding.fails(self._strict) for finding in self.findings)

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
        """Count one occurrence. Findings at the same stacks fold unless their `subject` differs.

        A fatal one ended the launch, so it cannot be silenced.
        """
        if self._portable and violation.kind is Kind.PORTABILITY:
            violation = violation._replace(severity=Severity.ERROR)
        locations = _locate([*violation.places, *([(site, note)] if site else [])])
        stacks = frozenset(location.stack for location in locations) or violation.message
        key = (violation.kind, violation.severity, stacks, subject, is_fatal)
        finding = self._folded.get(key)
        if finding is not None:
            finding.repeat(core)
            return finding
        finding = self._folded[key] = Finding(violation, locations)
        finding.repeat(core)
        is_silenced = not is_fatal and any(rule.matches(finding) for rule in self._rules)
        self.take(finding, is_silenced)
        if Report.watcher:
            Report.watcher(self, finding, is_silenced)
        return finding

    def put_ahead(self, cause: Finding, symptoms: Collection[Finding]) -> None:
        """Move the finding that was added last before these. Any of them may have been silenced."""
        first = next((place for place, each in enumerate(self.findings) if each in symptoms), None)
        if first is not None and self.findings[-1] is cause:
            self.findings.insert(first, self.findings.pop())

    def take(self, finding: Finding, is_silenced: bool) -> None:
        """Keep a finding that has been folded and judged already."""
        if is_silenced:
            self.silenced += 1
        else:
            self.findings.append(finding)
